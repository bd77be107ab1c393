#include "src/questions/shared/stored/load_paths.h"

#include "src/base/parse.h"
#include "src/base/text.h"

enum { SHORTEST_ID = 7, LONGEST_ID = 64 };

/* Interned; NULL if the pattern lacks the group, or does not match. */
static const char *group_of(const GRegex *pattern, const char *path, const char *group)
{
    g_autoptr(GMatchInfo) match = NULL;
    if (!pattern || g_regex_get_string_number(pattern, group) < 0 ||
        !g_regex_match(pattern, path, 0, &match))
        return NULL;
    g_autofree char *text = g_match_info_fetch_named(match, group);
    return text && *text ? g_intern_string(text) : NULL;
}

/* Words that may be commit ids, interned, last first. `git describe` puts a "g" before them. */
static GSList *ids_in(const char *path)
{
    GSList *ids = NULL;
    for (const char *at = path; *at;) {
        size_t word = strspn(at, G_CSET_DIGITS G_CSET_a_2_z G_CSET_A_2_Z), skip = *at == 'g';
        size_t length = strspn(at + skip, G_CSET_DIGITS "abcdef");
        g_autofree char *id = g_strndup(at + skip, length);
        if (length + skip == word && length >= SHORTEST_ID && length <= LONGEST_ID)
            ids = g_slist_prepend(ids, (void *)g_intern_string(id));
        at += MAX(word, 1);
    }
    return ids;
}

void paths_add_commit_names(const ResultFile *file, const GRegex *pattern, Lineage *lineage,
                            GHashTable *names)
{
    g_autoptr(GSList) ids = ids_in(file->path);
    for (GSList *id = ids; id; id = id->next)
        g_hash_table_add(names, id->data);
    g_hash_table_add(names, (void *)group_of(pattern, file->path, "commit"));
    g_hash_table_add(names, (void *)lineage_tag_in(lineage, file->inner));
    g_hash_table_add(names, (void *)g_intern_string(file->labels.commit));
    for (size_t i = 0; file->copies && i < file->copies->len; i++)
        paths_add_commit_names(file->copies->pdata[i], pattern, lineage, names);
}

static bool take_commit(HistoryResult *result, const char *name, PlacedBy placed_by)
{
    result->commit = name;
    result->placed_by = name ? placed_by : BY_NOTHING;
    return name != NULL;
}

/* A name that git knows is best. One that it does not may be of a commit that was not fetched. */
static void find_commit(const ResultFile *file, const GRegex *pattern, Lineage *lineage,
                        HistoryResult *result)
{
    g_autoptr(GSList) ids = ids_in(file->path);
    const char *property = g_intern_string(file->labels.commit), *unknown = NULL;
    if (take_commit(result, group_of(pattern, file->path, "commit"), BY_PATTERN))
        return;
    for (GSList *id = ids; id; id = id->next) {
        if (lineage_find(lineage, id->data) && take_commit(result, id->data, BY_PATH))
            return;
        if (!unknown && strpbrk(id->data, "abcdef") && strstr(file->inner, id->data))
            unknown = id->data;
    }
    if (lineage_find(lineage, property))
        take_commit(result, property, BY_PROPERTY);
    else if (!take_commit(result, lineage_tag_in(lineage, file->inner), BY_TAG) &&
             !take_commit(result, property, BY_PROPERTY))
        take_commit(result, unknown, BY_PATH);
}

/* A path without what names its run: "ci/py3.9/job17.xml" has the words "ci/py", "3.9", "/job",
 * "17" and "", so that those at odd places are numbers. */
static char **words_of(const ResultFile *file, const HistoryResult *result)
{
    static GRegex *noise, *number;
    if (!noise) {
        noise = regex_compile("(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|"
                              "(?<![0-9a-z])g?(?=[a-f]*\\d)[0-9a-f]{7,}(?![0-9a-z])|"
                              "(?:\\.(?:xml|tap|ktap|trx|json|jsonl|log|txt|out|gz|xz|zst))+$",
                              NULL);
        number = regex_compile("(\\d+(?:\\.\\d+)*)", NULL);
    }
    g_autoptr(GString) path = g_string_new(file->inner);
    if (result->commit)
        g_string_replace(path, result->commit, "", 0);
    g_autofree char *undated = NULL;
    time_in_path(path->str, &undated);
    g_autofree char *plain = g_regex_replace_literal(noise, undated, -1, 0, "", 0, NULL);
    return g_regex_split(number, plain, 0);
}

/* A place for a number, in paths that are alike up to it. */
typedef struct {
    GHashTable *values;      /* set of those seen */
    GHashTable *first_cases; /* from a file's first case to the value that it last had */
    size_t files, shared;    /* the second: with a first case that another value had as well */
    bool counts_runs;
} NumberSlot;

static void slot_free(void *slot)
{
    g_hash_table_unref(((NumberSlot *)slot)->values);
    g_hash_table_unref(((NumberSlot *)slot)->first_cases);
    g_free(slot);
}

static NumberSlot *slot_at(GHashTable *slots, char **words, size_t at)
{
    GString *key = g_string_new(NULL);
    for (size_t i = 0; i < at; i += 2)
        g_string_append_printf(key, "%s#", words[i]);
    NumberSlot *slot = g_hash_table_lookup(slots, key->str);
    if (!slot) {
        NumberSlot made = { g_hash_table_new(g_str_hash, g_str_equal), g_hash_table_new(NULL, NULL),
                            .counts_runs = g_regex_match_simple(
                                "(?:run|try|attempt|iter|iteration|shard|night|nightly|build|job|"
                                "day|week)s?[-_/ ]?$",
                                words[at - 1], G_REGEX_CASELESS | G_REGEX_RAW, 0) };
        slot = g_memdup2(&made, sizeof made);
        g_hash_table_insert(slots, g_strdup(key->str), slot);
    }
    g_string_free(key, true);
    return slot;
}

static void count_numbers(GHashTable *slots, char **words, const char *first_case)
{
    for (size_t i = 1; words[0] && words[i - 1] && words[i]; i += 2) {
        NumberSlot *slot = slot_at(slots, words, i);
        const char *earlier = g_hash_table_lookup(slot->first_cases, first_case);
        slot->files++;
        g_hash_table_add(slot->values, words[i]);
        if (!earlier)
            g_hash_table_insert(slot->first_cases, (void *)first_case, words[i]);
        else
            slot->shared += !g_str_equal(earlier, words[i]);
    }
}

/* A number names a platform if it has few values, and they run the same cases, as shards do not.
 * One that never differs is part of a word, as in "arm64". */
static bool names_a_lane(const NumberSlot *slot)
{
    size_t values = g_hash_table_size(slot->values);
    return !slot->counts_runs &&
           (values == 1 || (values * values <= slot->files && 4 * slot->shared >= slot->files));
}

static void add_part(GString *name, const char *part)
{
    static const char edges[] = "/-_. ";
    const char *start = part ? part + strspn(part, edges) : "";
    size_t length = strlen(start);
    while (length && strchr(edges, start[length - 1]))
        length--;
    if (length)
        g_string_append_printf(name, "%s%.*s", name->len ? "/" : "", (int)length, start);
}

/* The parts of the path that may tell lanes apart. */
static char **parts_of(GHashTable *slots, char **words)
{
    g_autoptr(GString) kept = g_string_new(NULL);
    for (size_t i = 0; words[i]; i++)
        if (i % 2 == 0 || names_a_lane(slot_at(slots, words, i)))
            g_string_append(kept, words[i]);
    return g_strsplit(kept->str, "/", -1);
}

/* Leaves out what every path has, and what only one has, such as a random name. */
static void add_telling_parts(GString *name, char **parts, GHashTable *uses, size_t files)
{
    for (char **part = parts; *part; part++) {
        size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(uses, *part));
        if (count < files && (count > 1 || 2 * g_hash_table_size(uses) < files))
            add_part(name, *part);
    }
}

static const char *either(const char *first, const char *second)
{
    return first ? first : second;
}

static void name_lane(PathReading *reading, const ResultFile *file, const GRegex *pattern,
                      const char *from_path)
{
    const char *board = group_of(pattern, file->path, "board");
    const char *platform = group_of(pattern, file->path, "platform");
    g_autoptr(GString) name = g_string_new(NULL);
    if (!reading->result.commit) /* or else git tells the branches apart */
        add_part(name, either(group_of(pattern, file->path, "branch"), file->labels.branch));
    add_part(name, either(board, file->labels.board));
    add_part(name, either(platform, file->labels.platform));
    /* One board is not another by a new name. */
    if (name->len || !strstr(from_path, "board"))
        reading->labels = case_name_intern(name->str);
    if (!board && !platform && !(name->len && strstr(name->str, from_path)))
        add_part(name, from_path);
    reading->lane = case_name_intern(name->str);
    reading->is_board = board || file->labels.board || strstr(from_path, "board");
}

static void name_lanes(const GPtrArray *files, const GRegex *pattern, PathReading *readings)
{
    g_autoptr(GHashTable) slots = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, slot_free);
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_autoptr(GHashTable) uses = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < files->len; i++) {
        const ResultFile *file = files->pdata[i];
        g_ptr_array_add(words, words_of(file, &readings[i].result));
        count_numbers(slots, words->pdata[i], file->first_case);
    }
    for (size_t i = 0; i < files->len; i++) {
        g_ptr_array_add(parts, parts_of(slots, words->pdata[i]));
        for (char **part = parts->pdata[i]; *part; part++)
            g_hash_table_insert(
                uses, *part,
                GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(uses, *part)) + 1));
    }
    for (size_t i = 0; i < files->len; i++) {
        g_autoptr(GString) from_path = g_string_new(NULL);
        add_telling_parts(from_path, parts->pdata[i], uses, files->len);
        name_lane(&readings[i], files->pdata[i], pattern, from_path->str);
    }
}

static HistoryResult read_one(const ResultFile *file, const GRegex *pattern, Lineage *lineage)
{
    HistoryResult result = { .path = case_name_intern(file->path),
                             .night = file->run ? case_name_intern(file->run) : NULL };
    const char *date = group_of(pattern, file->path, "date");
    const char *number = group_of(pattern, file->path, "number");
    find_commit(file, pattern, lineage, &result);
    result.time_ms = date ? time_in_path(date, NULL) : file->labels.time_ms;
    result.time_ms = result.time_ms ? result.time_ms : time_in_path(file->inner, NULL);
    if (number && parse_count(number, &result.number, NULL))
        result.number = MIN(result.number, INT64_MAX - 1) + 1;
    return result;
}

/* A copy in a folder such as "latest" names no commit, and comes last. */
static int64_t commit_time(const ResultFile *file, const GRegex *pattern, Lineage *lineage)
{
    const KnownCommit *commit = lineage_find(lineage, read_one(file, pattern, lineage).commit);
    return commit ? commit->time_ms : INT64_MAX;
}

static void swap_places(ResultFile *a, ResultFile *b)
{
    ResultFile kept = *a;
    a->path = b->path;
    a->inner = b->inner;
    a->shape = b->shape;
    a->run = b->run;
    b->path = kept.path;
    b->inner = kept.inner;
    b->shape = kept.shape;
    b->run = kept.run;
}

/* The order of paths does not tell which of the equal files is the original. */
static void take_oldest_place(ResultFile *file, const GRegex *pattern, Lineage *lineage)
{
    for (size_t i = 0; file->copies && i < file->copies->len; i++)
        if (commit_time(file->copies->pdata[i], pattern, lineage) <
            commit_time(file, pattern, lineage))
            swap_places(file, file->copies->pdata[i]);
}

void paths_add_stale(const ResultFile *file, const GRegex *pattern, Lineage *lineage, Lane *lane)
{
    const char *commit = file->copies ? read_one(file, pattern, lineage).commit : NULL;
    for (size_t i = 0; file->copies && i < file->copies->len; i++) {
        const ResultFile *copy = file->copies->pdata[i];
        HistoryResult result = read_one(copy, pattern, lineage);
        result.night = result.path;
        result.is_stale = commit && result.commit ? commit != result.commit
                                                  : g_str_equal(file->shape, copy->shape);
        if (result.is_stale)
            g_array_append_val(lane->results, result);
    }
}

PathReading *paths_read(const GPtrArray *files, const GRegex *pattern, Lineage *lineage)
{
    PathReading *readings = g_new0(PathReading, files->len + 1);
    for (size_t i = 0; i < files->len; i++) {
        take_oldest_place(files->pdata[i], pattern, lineage);
        readings[i].result = read_one(files->pdata[i], pattern, lineage);
    }
    name_lanes(files, pattern, readings);
    return readings;
}
