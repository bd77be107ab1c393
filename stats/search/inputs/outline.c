#include "stats/search/inputs/outline.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_DIFF_CELLS = 1 << 24 };

/* A site, or one statement of a definition of data. */
typedef struct {
    CodeSite site;
    const char *digest;
    char **words;
} OutlineEntry;

/* All that a version defines under one name. */
typedef struct {
    const char *name;
    GPtrArray *sites, *data; /* of OutlineEntry */
    bool is_in_first_file, has_changed_data;
} Definition;

struct Outline {
    GPtrArray *lines;       /* of vectors of words; they own every text */
    GPtrArray *entries;     /* owns them */
    GPtrArray *sites;       /* by number */
    GPtrArray *definitions; /* in order; owns them */
    GHashTable *by_name;
    GHashTable *by_alias; /* to arrays of the definitions that a word leads to */
    GHashTable *globals;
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

/* The third word is the digest, and the rest are the names used. */
static OutlineEntry *add_entry(Outline *outline, char **words, GPtrArray *list)
{
    OutlineEntry *entry = g_new(OutlineEntry, 1);
    *entry = (OutlineEntry){ { .file = outline->file, .line = strtoul(words[1], NULL, 10) },
                             words[2],
                             words + 3 };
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
        g_hash_table_add(outline->globals, words[1]);
    } else if (g_str_equal(words[0], "function")) {
        outline->function = define(outline, words[1]);
        for (char **alias = words + 2; *alias; alias++)
            add_alias(outline, *alias, outline->function);
    } else if (words[2] && g_str_equal(words[0], "data")) {
        add_entry(outline, words, define(outline, words[1])->data);
    } else if (words[2] && outline->function && g_str_equal(words[0], "site")) {
        g_ptr_array_add(outline->sites, add_entry(outline, words, outline->function->sites));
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
    return g_str_equal(entry_at(a, i)->digest, entry_at(b, j)->digest);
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

static bool uses_changed_data(const Outline *outline, const OutlineEntry *entry)
{
    for (char **word = entry->words; *word; word++) {
        const Definition *used = g_hash_table_lookup(outline->by_name, *word);
        if (used && used->has_changed_data)
            return true;
    }
    return false;
}

static void spread_changed_data(Outline *outline)
{
    for (bool has_spread = true; has_spread;) {
        has_spread = false;
        for (unsigned i = 0; i < outline->definitions->len; i++) {
            Definition *each = outline->definitions->pdata[i];
            for (unsigned j = 0; j < each->data->len && !each->has_changed_data; j++) {
                const OutlineEntry *entry = entry_at(each->data, j);
                if (entry->site.is_changed || uses_changed_data(outline, entry))
                    has_spread = each->has_changed_data = true;
            }
        }
    }
    for (unsigned i = 0; i < outline->sites->len; i++) {
        OutlineEntry *entry = entry_at(outline->sites, i);
        entry->site.is_changed |= uses_changed_data(outline, entry);
    }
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
        if (after) {
            keep_common(before->sites, after->sites);
            keep_common(before->data, after->data);
        }
    }
    /* What one version adds to a definition of data changes it for the other too. */
    for (unsigned i = 0; i < old->definitions->len; i++) {
        Definition *before = old->definitions->pdata[i];
        Definition *after = g_hash_table_lookup(new->by_name, before->name);
        if (after && before->data->len != after->data->len)
            before->has_changed_data = after->has_changed_data = true;
    }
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

bool outline_has_changes(const Outline *outline)
{
    for (unsigned i = 0; i < outline->entries->len; i++) {
        const CodeSite *site = &entry_at(outline->entries, i)->site;
        if (site->is_changed && site->file == outline->first_file)
            return true;
    }
    return false;
}
