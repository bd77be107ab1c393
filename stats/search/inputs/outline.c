#include "stats/search/inputs/outline.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_DIFF_CELLS = 1 << 24, FORMS = 2 };

static const char *const site_words[SITE_KINDS] = { "site", "true", "false", "varies" };

/* A site, or one statement of a definition of data. */
typedef struct {
    CodeSite site;
    const char *digest;
    /* Looser digests, or NULL. Those of a statement ignore its constants, and `<` against `<=`.
     * That of a condition or call ignores what the local variables are named. */
    const char *forms[FORMS];
    char **words;
} OutlineEntry;

/* All that a version defines under one name. */
typedef struct {
    const char *name;
    GPtrArray *sites, *data; /* of OutlineEntry */
    bool is_in_first_file, has_changed_data, has_tuned_data;
} Definition;

struct Outline {
    GPtrArray *lines;       /* of vectors of words; they own every text */
    GPtrArray *entries;     /* owns them */
    GPtrArray *sites;       /* by number */
    GPtrArray *definitions; /* in order; owns them */
    GHashTable *by_name;
    GHashTable *by_alias; /* to arrays of the definitions that a word leads to */
    GHashTable *globals;  /* to the word after the name, or NULL */
    const char *file, *first_file;
    Definition *function; /* the one being read */
};

static void definition_free(void *pointer)
{
    Definition *definition = pointer;
    g_ptr_array_unref(definition->sites);
    g_ptr_array_unref(definition->data);
    g_free(definition);
}

static void add_alias(Outline *outline, char *alias, Definition *definition)
{
    if (!g_hash_table_contains(outline->by_alias, alias))
        g_hash_table_insert(outline->by_alias, alias, g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(outline->by_alias, alias), definition);
}

static Definition *define(Outline *outline, char *name)
{
    Definition *definition = g_hash_table_lookup(outline->by_name, name);
    if (definition)
        return definition;
    definition = g_new(Definition, 1);
    *definition = (Definition){ name, g_ptr_array_new(), g_ptr_array_new(),
                                .is_in_first_file = outline->file == outline->first_file };
    g_ptr_array_add(outline->definitions, definition);
    g_hash_table_insert(outline->by_name, name, definition);
    add_alias(outline, name, definition);
    return definition;
}

/* The third word is DIGEST[/FORM/FORM], and the rest are the names used. */
static OutlineEntry *add_entry(Outline *outline, char **words, SiteKind kind, GPtrArray *list)
{
    OutlineEntry *entry = g_new(OutlineEntry, 1);
    *entry = (OutlineEntry){
        .site = { .file = outline->file, .line = strtoul(words[1], NULL, 10), .kind = kind },
        .digest = words[2],
        .words = words + 3
    };
    char *slash = words[2];
    for (int i = 0; i < FORMS && (slash = strchr(slash, '/')); i++) {
        *slash++ = '\0';
        entry->forms[i] = slash;
    }
    g_ptr_array_add(outline->entries, entry);
    g_ptr_array_add(list, entry);
    return entry;
}

static void read_line(Outline *outline, const char *line)
{
    char **words = g_strsplit(line, " ", g_str_has_prefix(line, "file ") ? 2 : -1);
    g_ptr_array_add(outline->lines, words);
    if (!words[0] || !words[1])
        return;
    if (g_str_equal(words[0], "file")) {
        if (!*outline->first_file)
            outline->first_file = words[1];
        outline->file = g_str_equal(words[1], outline->first_file) ? outline->first_file : words[1];
    } else if (g_str_equal(words[0], "global")) {
        g_hash_table_insert(outline->globals, words[1], words[2]);
    } else if (g_str_equal(words[0], "function")) {
        outline->function = define(outline, words[1]);
        for (char **alias = words + 2; *alias; alias++)
            add_alias(outline, *alias, outline->function);
    } else if (words[2] && g_str_equal(words[0], "data")) {
        add_entry(outline, words, SITE_STATEMENT, define(outline, words[1])->data);
    } else if (words[2] && outline->function) {
        for (SiteKind kind = SITE_STATEMENT; kind < SITE_KINDS; kind++)
            if (g_str_equal(words[0], site_words[kind]))
                g_ptr_array_add(outline->sites,
                                add_entry(outline, words, kind, outline->function->sites));
    }
}

Outline *outline_new(const char *text)
{
    Outline *outline = g_new(Outline, 1);
    *outline = (Outline){
        .lines = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev),
        .entries = g_ptr_array_new_with_free_func(g_free),
        .sites = g_ptr_array_new(),
        .definitions = g_ptr_array_new_with_free_func(definition_free),
        .by_name = g_hash_table_new(g_str_hash, g_str_equal),
        .by_alias =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref),
        .globals = g_hash_table_new(g_str_hash, g_str_equal),
    };
    outline->file = outline->first_file = "";
    for (const char *end; *text; text = end + !!*end) {
        end = strchrnul(text, '\n');
        g_autofree char *line = g_strndup(text, end - text);
        read_line(outline, line);
    }
    return outline;
}

void outline_free(Outline *outline)
{
    if (!outline)
        return;
    g_hash_table_unref(outline->globals);
    g_hash_table_unref(outline->by_alias);
    g_hash_table_unref(outline->by_name);
    g_ptr_array_unref(outline->definitions);
    g_ptr_array_unref(outline->sites);
    g_ptr_array_unref(outline->entries);
    g_ptr_array_unref(outline->lines);
    g_free(outline);
}

static OutlineEntry *entry_at(const GPtrArray *entries, size_t index)
{
    return entries->pdata[index];
}

static bool are_alike(const GPtrArray *a, size_t i, const GPtrArray *b, size_t j)
{
    const OutlineEntry *first = entry_at(a, i), *second = entry_at(b, j);
    bool is_renamed = first->site.kind != SITE_STATEMENT && first->forms[0] &&
                      !g_strcmp0(first->forms[0], second->forms[0]);
    return first->site.kind == second->site.kind &&
           (is_renamed || g_str_equal(first->digest, second->digest));
}

static void mark_unchanged(GPtrArray *a, size_t i, GPtrArray *b, size_t j)
{
    entry_at(a, i)->site.is_changed = entry_at(b, j)->site.is_changed = false;
}

/* Of the entries that have changed places, either may be the one that moved, so this keeps the
 * longest common subsequence. */
static void keep_common(GPtrArray *a, GPtrArray *b)
{
    size_t start = 0, n = a->len, m = b->len;
    for (; start < MIN(n, m) && are_alike(a, start, b, start); start++)
        mark_unchanged(a, start, b, start);
    while (start < MIN(n, m) && are_alike(a, n - 1, b, m - 1))
        mark_unchanged(a, --n, b, --m);
    n -= start;
    m -= start;
    if (!n || !m || n * m > MAX_DIFF_CELLS)
        return;
    size_t row = m + 1;
    g_autofree guint16 *common = g_new0(guint16, (n + 1) * row);
    for (size_t i = n; i--;)
        for (size_t j = m; j--;)
            common[i * row + j] = are_alike(a, start + i, b, start + j)
                                      ? common[(i + 1) * row + j + 1] + 1
                                      : MAX(common[(i + 1) * row + j], common[i * row + j + 1]);
    for (size_t i = 0, j = 0; i < n && j < m;) {
        if (are_alike(a, start + i, b, start + j))
            mark_unchanged(a, start + i++, b, start + j++);
        else if (common[(i + 1) * row + j] >= common[i * row + j + 1])
            i++;
        else
            j++;
    }
}

static bool any_changed(const GPtrArray *entries)
{
    for (unsigned i = 0; i < entries->len; i++)
        if (entry_at(entries, i)->site.is_changed)
            return true;
    return false;
}

static GPtrArray *statements_of(const GPtrArray *entries)
{
    GPtrArray *statements = g_ptr_array_new();
    for (unsigned i = 0; i < entries->len; i++)
        if (entry_at(entries, i)->site.kind == SITE_STATEMENT)
            g_ptr_array_add(statements, entry_at(entries, i));
    return statements;
}

static bool is_like_any(const GPtrArray *entries, unsigned index, const GPtrArray *others)
{
    for (unsigned j = 0; j < others->len; j++)
        if (are_alike(entries, index, others, j))
            return true;
    return false;
}

/* If statements have only changed places, those that they passed are changed as well: a check that
 * now comes first matters only if it fires. */
static void mark_reordered(const GPtrArray *a, const GPtrArray *b)
{
    for (unsigned i = 0; i < a->len; i++)
        if (!is_like_any(a, i, b) || !is_like_any(b, i, a))
            return;
    unsigned start = 0, end = a->len;
    while (start < end && are_alike(a, start, b, start))
        start++;
    while (start < end && are_alike(a, end - 1, b, end - 1))
        end--;
    for (unsigned i = start; i < end; i++)
        entry_at(a, i)->site.is_changed = entry_at(b, i)->site.is_changed = true;
}

static bool have_one_form(const GPtrArray *a, const GPtrArray *b, int form)
{
    for (unsigned i = 0; i < a->len; i++)
        if (!entry_at(a, i)->forms[form] ||
            g_strcmp0(entry_at(a, i)->forms[form], entry_at(b, i)->forms[form]) != 0)
            return false;
    return true;
}

/* Nobody changes only a constant or a limit and means the code to do the same, so running such a
 * line proves little: the one input that shows the change may simply not have come. */
static void compare_entries(const GPtrArray *old, const GPtrArray *new)
{
    g_autoptr(GPtrArray) a = statements_of(old);
    g_autoptr(GPtrArray) b = statements_of(new);
    keep_common(a, b);
    if (a->len != b->len || !any_changed(a))
        return;
    mark_reordered(a, b);
    if (!have_one_form(a, b, 0) && !have_one_form(a, b, 1))
        return;
    for (unsigned i = 0; i < a->len; i++) {
        entry_at(a, i)->site.is_tuned = entry_at(a, i)->site.is_changed;
        entry_at(b, i)->site.is_tuned = entry_at(b, i)->site.is_changed;
    }
}

/* The sites for the outcomes of conditions and calls that the function's twin lacks. */
static GPtrArray *lone_outcomes(const Outline *outline, const Outline *other)
{
    GPtrArray *lone = g_ptr_array_new();
    for (unsigned i = 0; i < outline->definitions->len; i++) {
        const Definition *each = outline->definitions->pdata[i];
        const Definition *twin = g_hash_table_lookup(other->by_name, each->name);
        for (unsigned j = 0; j < each->sites->len; j++) {
            CodeSite *site = &entry_at(each->sites, j)->site;
            if (site->kind == SITE_STATEMENT)
                continue;
            site->is_changed = false;
            if (!twin || !is_like_any(each->sites, j, twin->sites))
                g_ptr_array_add(lone, entry_at(each->sites, j));
        }
    }
    return lone;
}

/* A condition that has only moved, even to another function, is not a new one. */
static void compare_outcomes(const Outline *old, const Outline *new)
{
    g_autoptr(GPtrArray) before = lone_outcomes(old, new);
    g_autoptr(GPtrArray) after = lone_outcomes(new, old);
    for (unsigned i = 0; i < before->len; i++)
        entry_at(before, i)->site.is_changed = !is_like_any(before, i, after);
    for (unsigned i = 0; i < after->len; i++)
        entry_at(after, i)->site.is_changed = !is_like_any(after, i, before);
}

static void inherit_from_data(const Outline *outline, OutlineEntry *entry)
{
    for (char **word = entry->words; *word; word++) {
        const Definition *used = g_hash_table_lookup(outline->by_name, *word);
        entry->site.is_changed |= used && used->has_changed_data;
        entry->site.is_tuned |= used && used->has_tuned_data;
    }
}

static void spread_changed_data(Outline *outline)
{
    for (bool has_spread = true; has_spread;) {
        has_spread = false;
        for (unsigned i = 0; i < outline->definitions->len; i++) {
            Definition *each = outline->definitions->pdata[i];
            for (unsigned j = 0; j < each->data->len; j++) {
                OutlineEntry used = *entry_at(each->data, j);
                inherit_from_data(outline, &used);
                has_spread |= used.site.is_changed > each->has_changed_data ||
                              used.site.is_tuned > each->has_tuned_data;
                each->has_changed_data |= used.site.is_changed;
                each->has_tuned_data |= used.site.is_tuned;
            }
        }
    }
    for (unsigned i = 0; i < outline->sites->len; i++)
        inherit_from_data(outline, entry_at(outline->sites, i));
}

void outlines_compare(Outline *old, Outline *new)
{
    Outline *const both[] = { old, new };
    for (int side = 0; side < 2; side++)
        for (unsigned i = 0; i < both[side]->entries->len; i++)
            entry_at(both[side]->entries, i)->site.is_changed = true;
    for (unsigned i = 0; i < old->definitions->len; i++) {
        Definition *before = old->definitions->pdata[i];
        Definition *after = g_hash_table_lookup(new->by_name, before->name);
        if (!after)
            continue;
        compare_entries(before->sites, after->sites);
        compare_entries(before->data, after->data);
        /* What one version adds to a definition of data changes it for the other too. */
        if (before->data->len != after->data->len)
            before->has_changed_data = after->has_changed_data = true;
    }
    compare_outcomes(old, new);
    spread_changed_data(old);
    spread_changed_data(new);
}

CodeSite *outline_site(const Outline *outline, unsigned number)
{
    return number < outline->sites->len ? &entry_at(outline->sites, number)->site : NULL;
}

bool outline_has_global(const Outline *outline, const char *name)
{
    return g_hash_table_contains(outline->globals, name);
}

bool outline_global_is_public(const Outline *outline, const char *name)
{
    return g_strcmp0(g_hash_table_lookup(outline->globals, name), "private") != 0;
}

static void visit(GHashTable *seen, GPtrArray *queue, void *definition)
{
    if (definition && g_hash_table_add(seen, definition))
        g_ptr_array_add(queue, definition);
}

static void visit_used(const Outline *outline, const GPtrArray *entries, GHashTable *seen,
                       GPtrArray *queue)
{
    for (unsigned i = 0; i < entries->len; i++) {
        for (char **word = entry_at(entries, i)->words; *word; word++) {
            const GPtrArray *used = g_hash_table_lookup(outline->by_alias, *word);
            for (unsigned j = 0; used && j < used->len; j++)
                visit(seen, queue, used->pdata[j]);
        }
    }
}

/* Going by names takes in too much rather than too little. What ran shows the calls that no name
 * does, such as those of an argument's methods. */
static GPtrArray *definitions_in_reach(const Outline *outline, const char *function)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GPtrArray *queue = g_ptr_array_new();
    visit(seen, queue, g_hash_table_lookup(outline->by_name, function));
    for (unsigned i = 0; i < outline->definitions->len; i++) {
        Definition *each = outline->definitions->pdata[i];
        for (unsigned j = 0; j < each->sites->len; j++)
            if (entry_at(each->sites, j)->site.has_run)
                visit(seen, queue, each);
    }
    for (unsigned i = 0; i < queue->len; i++) {
        const Definition *each = queue->pdata[i];
        visit_used(outline, each->sites, seen, queue);
        visit_used(outline, each->data, seen, queue);
    }
    return queue;
}

GPtrArray *outline_changes_in_reach(const Outline *outline, const char *function)
{
    g_autoptr(GPtrArray) reached = definitions_in_reach(outline, function);
    GPtrArray *changes = g_ptr_array_new();
    for (unsigned i = 0; i < reached->len; i++) {
        const GPtrArray *sites = ((Definition *)reached->pdata[i])->sites;
        for (unsigned j = 0; j < sites->len; j++)
            if (entry_at(sites, j)->site.is_changed)
                g_ptr_array_add(changes, &entry_at(sites, j)->site);
    }
    return changes;
}

bool outline_reaches(const Outline *outline, const char *function, const char *other)
{
    g_autoptr(GPtrArray) reached = definitions_in_reach(outline, function);
    return g_ptr_array_find(reached, g_hash_table_lookup(outline->by_name, other), NULL);
}

static const char *find_word(const GPtrArray *entries, char *const *names)
{
    for (unsigned i = 0; i < entries->len; i++)
        for (char **word = entry_at(entries, i)->words; *word; word++)
            if (g_strv_contains((const char *const *)names, *word))
                return *word;
    return NULL;
}

const char *outline_find_use(const Outline *outline, const char *function, char *const *names)
{
    g_autoptr(GPtrArray) reached = definitions_in_reach(outline, function);
    const char *found = NULL;
    for (unsigned i = 0; i < reached->len && !found; i++) {
        const Definition *each = reached->pdata[i];
        found = find_word(each->sites, names);
        found = found ? found : find_word(each->data, names);
    }
    return found;
}

bool outline_global_is_shared(const Outline *outline, const char *function, const char *name)
{
    const char *word = name + strlen(name); /* without its file or class */
    while (word > name && !strchr(":.", word[-1]))
        word--;
    g_autoptr(GPtrArray) reached = definitions_in_reach(outline, function);
    for (unsigned i = 0; i < outline->definitions->len; i++) {
        const Definition *each = outline->definitions->pdata[i];
        if (find_word(each->sites, (char *[]){ (char *)word, NULL }) &&
            !g_ptr_array_find(reached, each, NULL))
            return true;
    }
    return false;
}

static bool is_shared_function(const Definition *definition, const Outline *other)
{
    const Definition *twin = g_hash_table_lookup(other->by_name, definition->name);
    return definition->is_in_first_file && definition->sites->len && twin && twin->sites->len;
}

/* Its own change, or one that no other function of the first file answers for. */
static bool needs_checking(const Outline *outline, const Outline *other, const char *name)
{
    g_autoptr(GPtrArray) reached = definitions_in_reach(outline, name);
    for (unsigned i = 0; i < reached->len; i++) {
        const Definition *each = reached->pdata[i];
        if ((!i || !each->is_in_first_file) && any_changed(each->sites) &&
            (!i || g_hash_table_contains(other->by_name, each->name)))
            return true;
    }
    return false;
}

GPtrArray *outlines_changed_functions(const Outline *old, const Outline *new)
{
    GPtrArray *names = g_ptr_array_new();
    for (unsigned i = 0; i < new->definitions->len; i++) {
        const Definition *each = new->definitions->pdata[i];
        if (is_shared_function(each, old) &&
            (needs_checking(new, old, each->name) || needs_checking(old, new, each->name)))
            g_ptr_array_add(names, (char *)each->name);
    }
    return names;
}

const char *outline_find_stray_change(const Outline *outline, const Outline *other,
                                      const GPtrArray *functions)
{
    g_autoptr(GHashTable) reached = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < functions->len; i++) {
        g_autoptr(GPtrArray) more = definitions_in_reach(outline, functions->pdata[i]);
        for (unsigned j = 0; j < more->len; j++)
            g_hash_table_add(reached, more->pdata[j]);
    }
    for (unsigned i = 0; i < outline->definitions->len; i++) {
        const Definition *each = outline->definitions->pdata[i];
        bool is_in_both = g_hash_table_contains(other->by_name, each->name);
        if (each->is_in_first_file && !g_hash_table_contains(reached, each) &&
            (is_in_both ? any_changed(each->data) : each->sites->len > 0))
            return each->name;
    }
    return NULL;
}

static bool names_unchanged_function(const Outline *outline, const char *word)
{
    const GPtrArray *named = g_hash_table_lookup(outline->by_alias, word);
    bool is_function = false;
    for (unsigned i = 0; named && i < named->len; i++) {
        const Definition *each = named->pdata[i];
        if (any_changed(each->sites))
            return false;
        is_function |= each->sites->len > 0;
    }
    return is_function;
}

static GHashTable *callees_of_changes(const Outline *outline)
{
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < outline->sites->len; i++) {
        const OutlineEntry *entry = entry_at(outline->sites, i);
        for (char **word = entry->words; entry->site.is_changed && *word; word++)
            if (names_unchanged_function(outline, *word))
                g_hash_table_add(names, *word);
    }
    return names;
}

char *outlines_shared_callees(const Outline *old, const Outline *new)
{
    g_autoptr(GHashTable) before = callees_of_changes(old);
    g_autoptr(GHashTable) after = callees_of_changes(new);
    g_autoptr(GList) names = g_hash_table_get_keys(before);
    GString *lines = g_string_new(NULL);
    for (const GList *name = names; name; name = name->next)
        if (g_hash_table_contains(after, name->data))
            g_string_append_printf(lines, "%s\n", (char *)name->data);
    return g_string_free(lines, false);
}

void outline_add_files_in_reach(const Outline *outline, const char *function, GHashTable *files)
{
    g_autoptr(GPtrArray) reached = definitions_in_reach(outline, function);
    for (unsigned i = 0; i < reached->len; i++) {
        const Definition *each = reached->pdata[i];
        const GPtrArray *entries = each->sites->len ? each->sites : each->data;
        if (entries->len)
            g_hash_table_add(files, g_path_get_basename(entry_at(entries, 0)->site.file));
    }
}

bool outline_has_changes(const Outline *outline)
{
    for (unsigned i = 0; i < outline->entries->len; i++) {
        const CodeSite *site = &entry_at(outline->entries, i)->site;
        if (site->is_changed && site->file == outline->first_file)
            return true;
    }
    return false;
}
