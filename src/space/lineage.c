#include "src/space/lineage.h"

#include "src/base/error.h"
#include "src/base/text.h"
#include "src/git/command.h"
#include "src/git/repo.h"

enum {
    NAMES_AT_ONCE = 2000,
    SHORTEST_ID = 7,
    CLOCK_SKEW = 30 * 86400, /* seconds by which a commit may seem older than its ancestor */
};

struct Lineage {
    bool has_repository;
    GHashTable *commits; /* from a full id to its KnownCommit */
    GHashTable *names;   /* from any name to one of those */
    GHashTable *tags;    /* from a tag to the id of its object; NULL until needed */
};

static void known_commit_free(void *commit)
{
    g_free(((KnownCommit *)commit)->subject);
    g_free(commit);
}

Lineage *lineage_new(void)
{
    g_autofree char *git_dir = repo_common_dir(NULL);
    Lineage lineage = { git_dir != NULL, g_hash_table_new_full(NULL, NULL, NULL, known_commit_free),
                        g_hash_table_new(NULL, NULL), NULL };
    return g_memdup2(&lineage, sizeof lineage);
}

void lineage_free(Lineage *lineage)
{
    g_hash_table_unref(lineage->commits);
    g_hash_table_unref(lineage->names);
    g_clear_pointer(&lineage->tags, g_hash_table_unref);
    g_free(lineage);
}

static GHashTable *tags_of(Lineage *lineage)
{
    if (lineage->tags)
        return lineage->tags;
    lineage->tags = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree char *text = lineage->has_repository
                                ? command_line(NULL, GIT_ARGS("show-ref", "--tags", "-d"), NULL)
                                : NULL;
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        const char *name = strstr(*line, " refs/tags/");
        if (!name)
            continue;
        char *id = g_strndup(*line, name - *line);
        name += strlen(" refs/tags/");
        g_hash_table_insert(lineage->tags, g_strndup(name, strcspn(name, "^")), id);
    }
    return lineage->tags;
}

/* "v1.2" is not a word of "v1.2.3". */
static bool is_word_edge(const char *path, size_t at)
{
    const char *here = path + at;
    if (!at || !*here)
        return true;
    return !(g_ascii_isalnum(here[-1]) && g_ascii_isalnum(*here)) &&
           !(*here == '.' && g_ascii_isdigit(here[-1]) && g_ascii_isdigit(here[1])) &&
           !(at > 1 && here[-1] == '.' && g_ascii_isdigit(here[-2]) && g_ascii_isdigit(*here));
}

const char *lineage_tag_in(Lineage *lineage, const char *path)
{
    GHashTable *tags = tags_of(lineage);
    const char *best = NULL;
    size_t length = strlen(path);
    for (size_t from = 0; g_hash_table_size(tags) && from < length; from++) {
        for (size_t to = length; to > from && is_word_edge(path, from); to--) {
            g_autofree char *word =
                is_word_edge(path, to) ? g_strndup(path + from, to - from) : NULL;
            /* A tag such as "nightly" or "latest" moves. */
            if (word && strpbrk(word, G_CSET_DIGITS) && g_hash_table_contains(tags, word) &&
                (!best || strlen(word) > strlen(best)))
                best = g_intern_string(word);
        }
    }
    return best;
}

static bool is_id(const char *name)
{
    return strlen(name) >= SHORTEST_ID && !name[strspn(name, G_CSET_DIGITS "abcdef")];
}

/* Sets `by_start` for the first digits of each id. */
static bool describe(Lineage *lineage, GPtrArray *revisions, GHashTable *by_start, GError **error)
{
    g_autofree char *text = command_output(
        NULL, GIT_ARGS("rev-list", "--no-walk", "--ignore-missing", "--format=%H %ct %s"),
        strings_of(revisions), NULL, error);
    g_auto(GStrv) lines = text ? g_strsplit(text, "\n", -1) : NULL;
    for (char **line = lines; line && *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, " ", 3);
        if (g_strv_length(fields) < 3)
            continue;
        KnownCommit commit = { g_intern_string(fields[0]),
                               .time_ms = g_ascii_strtoll(fields[1], NULL, 10) * 1000 };
        if (g_hash_table_contains(lineage->commits, commit.id))
            continue;
        commit.subject = g_strdup(fields[2]);
        KnownCommit *kept = g_memdup2(&commit, sizeof commit);
        g_hash_table_insert(lineage->commits, (void *)commit.id, kept);
        char *start = g_strndup(commit.id, SHORTEST_ID);
        GSList *alike = g_slist_copy(g_hash_table_lookup(by_start, start));
        g_hash_table_insert(by_start, start, g_slist_prepend(alike, kept));
    }
    return text != NULL;
}

/* An id or the start of one; or NULL. Only what is neither a tag nor an id costs a call of git. */
static char *id_of(Lineage *lineage, const char *name)
{
    if (is_id(name))
        return g_strdup(name);
    const char *tagged = g_hash_table_lookup(tags_of(lineage), name);
    return tagged ? g_strdup(tagged) : *name == '-' ? NULL : repo_resolve(NULL, name, NULL);
}

bool lineage_learn(Lineage *lineage, const GPtrArray *names, GError **error)
{
    g_autoptr(GHashTable) by_start =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_slist_free);
    g_autoptr(GPtrArray) ids = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) revisions = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; lineage->has_repository && i < names->len; i++) {
        char *id = id_of(lineage, names->pdata[i]);
        g_ptr_array_add(ids, id);
        if (id)
            g_ptr_array_add(revisions, g_strconcat(id, "^{commit}", NULL));
        if (!revisions->len || (revisions->len < NAMES_AT_ONCE && i + 1 < names->len))
            continue;
        if (!describe(lineage, revisions, by_start, error))
            return false;
        g_ptr_array_set_size(revisions, 0);
    }
    for (size_t i = 0; i < ids->len; i++) {
        g_autofree char *start = g_strndup(ids->pdata[i], SHORTEST_ID);
        for (GSList *at = start ? g_hash_table_lookup(by_start, start) : NULL; at; at = at->next)
            if (g_str_has_prefix(((KnownCommit *)at->data)->id, ids->pdata[i]))
                g_hash_table_insert(lineage->names, names->pdata[i], at->data);
    }
    return true;
}

const KnownCommit *lineage_find(const Lineage *lineage, const char *name)
{
    return g_hash_table_lookup(lineage->names, name);
}

/* A commit with results, and the nearest such commit before it. */
typedef struct Descent Descent;
struct Descent {
    const KnownCommit *commit;
    const Descent *parent;
    size_t depth;
};

static bool descends_from(const Descent *descent, const Descent *ancestor)
{
    while (descent && ancestor && descent->depth > ancestor->depth)
        descent = descent->parent;
    return !ancestor || descent == ancestor;
}

/* Follows the first parent, unless another has the same results behind it and more. */
static const Descent *further_of(const Descent *first, const Descent *other)
{
    return other && descends_from(other, first) ? other : first;
}

/* `text` has a line for each commit, parents first: its id, and theirs. Returns, for each id in it,
 * the last Descent at or before that commit. Those are kept in `descents`. */
static GHashTable *trace(char *text, GHashTable *commits, GPtrArray *descents)
{
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, commits);
    for (void *commit; g_hash_table_iter_next(&iter, &commit, NULL);)
        g_hash_table_insert(by_id, (void *)((KnownCommit *)commit)->id, commit);
    GHashTable *nearest = g_hash_table_new(g_str_hash, g_str_equal);
    for (char *line; (line = strsep(&text, "\n"));) {
        char *id = strsep(&line, " ");
        const Descent *last = NULL;
        while (line)
            last = further_of(last, g_hash_table_lookup(nearest, strsep(&line, " ")));
        Descent own = { g_hash_table_lookup(by_id, id), last, last ? last->depth + 1 : 1 };
        if (own.commit) {
            last = g_memdup2(&own, sizeof own);
            g_ptr_array_add(descents, (void *)last);
        }
        g_hash_table_insert(nearest, id, (void *)last);
    }
    return nearest;
}

typedef struct {
    char *old, *new, *upstream; /* ids; each may be NULL */
} LineEnds;

static void line_ends_clear(LineEnds *ends)
{
    g_free(ends->old);
    g_free(ends->new);
    g_free(ends->upstream);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LineEnds, line_ends_clear)

static bool find_ends(const char *range, LineEnds *ends, GError **error)
{
    if (!range) {
        if (command_succeeds(NULL, GIT_ARGS("symbolic-ref", "-q", "HEAD"), NULL))
            ends->new = repo_resolve(NULL, "HEAD", NULL);
        ends->upstream = ends->new ? repo_resolve(NULL, "@{upstream}", NULL) : NULL;
        return true;
    }
    const char *dots = strstr(range, ".."), *new = dots ? dots + 2 : range;
    g_autofree char *old = dots ? g_strndup(range, dots - range) : NULL;
    return (!old || (ends->old = repo_resolve(NULL, *old ? old : "HEAD", error))) &&
           (ends->new = repo_resolve(NULL, *new ? new : "HEAD", error));
}

static char *list_graph(GHashTable *commits, const LineEnds *ends, GError **error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    int64_t oldest_ms = INT64_MAX;
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, commits);
    for (void *commit; g_hash_table_iter_next(&iter, &commit, NULL);) {
        g_ptr_array_add(words, (void *)((KnownCommit *)commit)->id);
        oldest_ms = MIN(oldest_ms, ((KnownCommit *)commit)->time_ms);
    }
    g_autofree char *age =
        g_strdup_printf("--max-age=%" G_GINT64_FORMAT, MAX(0, oldest_ms / 1000 - CLOCK_SKEW));
    g_autofree char *older = ends->old ? g_strconcat("^", ends->old, "^@", NULL) : NULL;
    char *more[] = { ends->new, ends->upstream, older };
    for (size_t i = 0; i < G_N_ELEMENTS(more); i++)
        if (more[i])
            g_ptr_array_add(words, more[i]);
    return command_output(NULL, GIT_ARGS("rev-list", "--date-order", "--reverse", "--parents", age),
                          strings_of(words), NULL, error);
}

static const Descent *longest(const GPtrArray *descents)
{
    const Descent *best = NULL;
    for (size_t i = 0; i < descents->len; i++)
        if (!best || ((Descent *)descents->pdata[i])->depth >= best->depth)
            best = descents->pdata[i];
    return best;
}

GPtrArray *lineage_line(GHashTable *commits, const char *range, GHashTable *beyond, GError **error)
{
    g_auto(LineEnds) ends = { 0 };
    g_autofree char *text =
        find_ends(range, &ends, error) ? list_graph(commits, &ends, error) : NULL;
    if (!text)
        return NULL;
    g_autoptr(GPtrArray) descents = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) nearest = trace(text, commits, descents);
    const Descent *last =
        further_of(ends.new ? g_hash_table_lookup(nearest, ends.new) : NULL,
                   ends.upstream ? g_hash_table_lookup(nearest, ends.upstream) : NULL);
    last = last || range ? last : longest(descents);
    for (size_t i = 0; last && i < descents->len; i++) {
        const Descent *descent = descents->pdata[i];
        const Descent *parent = descent->parent;
        if (parent && (parent == last || g_hash_table_contains(beyond, parent->commit)))
            g_hash_table_add(beyond, (void *)descent->commit);
    }
    GPtrArray *line = g_ptr_array_new();
    g_ptr_array_set_size(line, last ? (int)last->depth : 0);
    for (; last; last = last->parent)
        line->pdata[last->depth - 1] = (void *)last->commit;
    return line;
}
