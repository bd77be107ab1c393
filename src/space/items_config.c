/* Two files of Kconfig's or of KEY=VALUE. An item is a key that differs, and having it means that
 * the mixed file has the bad file's line for it, or like that file none. */
#include "src/space/items.h"

#include "src/base/error.h"
#include "src/base/lines.h"

enum { GOOD, BAD, NO_ITEM = -1 };

typedef struct {
    char *key;
    char *lines[2], *values[2]; /* NULL where the file lacks it */
    int item;
    double place; /* in the bad file, or just after the line that it follows in the good one */
} ConfigEntry;

static void entry_free(void *data)
{
    ConfigEntry *entry = data;
    for (int side = GOOD; side <= BAD; side++) {
        g_free(entry->lines[side]);
        g_free(entry->values[side]);
    }
    g_free(entry->key);
    g_free(entry);
}

/* The entries by their keys, and in the order in which they were first seen. */
typedef struct {
    GHashTable *by_key;
    GPtrArray *list;
    bool is_complete[2]; /* Kconfig wrote the file, so an option that it lacks is off */
} ConfigEntries;

static ConfigEntry *entry_for(ConfigEntries *entries, const char *key, double place)
{
    ConfigEntry *entry = g_hash_table_lookup(entries->by_key, key);
    if (entry)
        return entry;
    entry = g_new(ConfigEntry, 1);
    *entry = (ConfigEntry){ g_strdup(key), .item = NO_ITEM, place };
    g_hash_table_insert(entries->by_key, entry->key, entry);
    g_ptr_array_add(entries->list, entry);
    return entry;
}

/* If a key comes twice, its last line counts, as in Kconfig and in a shell. */
static bool read_config(const char *path, int side, ConfigEntries *entries, GError **error)
{
    g_auto(GStrv) lines = lines_of_file(path, error);
    g_autoptr(GRegex) setting = g_regex_new(
        "^\\s*(?|# (\\w+) is not set|(?:export\\s+)?([^\\s=#;]+)\\s*=\\s*(.*?))\\s*$", 0, 0, NULL);
    double place = 0;
    for (guint i = 0; lines && lines[i]; i++) {
        g_autoptr(GMatchInfo) match = NULL;
        entries->is_complete[side] |= g_str_has_prefix(lines[i], "# Automatically generated ");
        if (!g_regex_match(setting, lines[i], 0, &match)) {
            if (strchr("#", lines[i][strspn(lines[i], " \t")]))
                continue;
            return fail(error, "%s:%u: expected KEY=VALUE or a comment; --items takes any lines",
                        path, i + 1);
        }
        g_autofree char *key = g_match_info_fetch(match, 1);
        ConfigEntry *entry = entry_for(entries, key, side == BAD ? i + 1 : place + 1e-7);
        place = entry->place;
        g_free(entry->lines[side]);
        g_free(entry->values[side]);
        entry->lines[side] = g_strdup(lines[i]);
        entry->values[side] =
            g_match_info_get_match_count(match) > 2 ? g_match_info_fetch(match, 2) : g_strdup("n");
    }
    return lines;
}

static int by_place(const void *a, const void *b)
{
    double first = (*(ConfigEntry *const *)a)->place, second = (*(ConfigEntry *const *)b)->place;
    return (first > second) - (first < second);
}

static void write_config(const Items *items, const TestSet *set, GString *out)
{
    for (guint i = 0; i < items->parts->len; i++) {
        const ConfigEntry *entry = items->parts->pdata[i];
        const char *line = entry->lines[entry->item != NO_ITEM && test_set_has(set, entry->item)];
        if (line)
            g_string_append_c(g_string_append(out, line), '\n');
    }
}

/* Kconfig leaves out an option that is off because what it depends on is. */
static bool is_same_in_effect(const char *one, const char *other)
{
    return g_str_equal(one ? one : "n", other ? other : "n");
}

static TestSet *read_back(const Items *items, const TestSet *asked, const char *path)
{
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) list = g_ptr_array_new_with_free_func(entry_free);
    if (!read_config(path, BAD, &(ConfigEntries){ by_key, .list = list }, NULL))
        return NULL;
    TestSet *built = test_set_new();
    for (guint i = 0; i < items->parts->len; i++) {
        const ConfigEntry *entry = items->parts->pdata[i];
        const ConfigEntry *now = g_hash_table_lookup(by_key, entry->key);
        if (entry->item != NO_ITEM &&
            is_same_in_effect(entry->values[BAD], now ? now->values[BAD] : NULL) &&
            (!is_same_in_effect(entry->values[GOOD], entry->values[BAD]) ||
             test_set_has(asked, entry->item)))
            g_array_append_val(built, entry->item);
    }
    return built;
}

static bool is_on(const char *value)
{
    return g_strcmp0(value, "y") == 0 || g_strcmp0(value, "m") == 0;
}

/* Unless the mixed file says so, such an option would take its default once it can be chosen. */
static void spell_out_off(ConfigEntry *entry, int side)
{
    const char *other = entry->values[!side];
    if (entry->values[side] || (!is_on(other) && g_strcmp0(other, "n") != 0))
        return;
    entry->values[side] = g_strdup("n");
    entry->lines[side] = g_strdup_printf("# %s is not set", entry->key);
}

static char *label_of(const ConfigEntry *entry)
{
    if (entry->values[BAD])
        return g_strconcat(entry->key, "=", entry->values[BAD], NULL);
    return g_strconcat(entry->key, is_on(entry->values[GOOD]) ? "=n" : " unset", NULL);
}

Items *items_of_configs(const char *good, const char *bad, GError **error)
{
    g_autoptr(Items) items = items_new(ITEMS_OPTIONS, entry_free);
    items->write = write_config;
    items->read_back = read_back;
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_str_hash, g_str_equal);
    ConfigEntries entries = { by_key, .list = items->parts };
    if (!read_config(bad, BAD, &entries, error) || !read_config(good, GOOD, &entries, error))
        return NULL;
    g_ptr_array_sort(items->parts, by_place);
    for (guint i = 0; i < items->parts->len; i++) {
        ConfigEntry *entry = items->parts->pdata[i];
        for (int side = GOOD; side <= BAD; side++)
            if (entries.is_complete[side])
                spell_out_off(entry, side);
        if (g_strcmp0(entry->values[GOOD], entry->values[BAD]) == 0)
            continue;
        entry->item = (int)items->labels->len;
        g_ptr_array_add(items->labels, label_of(entry));
    }
    g_autofree char *if_none = g_strdup_printf("%s and %s differ in no option", good, bad);
    return items_checked(g_steal_pointer(&items), if_none, error);
}
