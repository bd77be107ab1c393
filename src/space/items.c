#include "src/space/items.h"

#include "src/base/error.h"
#include "src/base/files.h"

Items *items_new(ItemKind kind, GDestroyNotify free_part)
{
    Items *items = g_new(Items, 1);
    *items = (Items){ kind, g_ptr_array_new_with_free_func(g_free),
                      .parts = g_ptr_array_new_with_free_func(free_part) };
    return items;
}

void items_free(Items *items)
{
    g_ptr_array_unref(items->labels);
    g_ptr_array_unref(items->parts);
    g_clear_pointer(&items->groups, g_array_unref);
    g_free(items);
}

Items *items_checked(Items *given, const char *if_none, GError **error)
{
    g_autoptr(Items) items = given;
    if (!items->labels->len)
        return fail_null(error, "%s", if_none);
    if (items->labels->len > ITEM_LIMIT)
        return fail_null(error, "%u %ss are more than the limit of %d", items->labels->len,
                         item_nouns[items->kind], ITEM_LIMIT);
    return g_steal_pointer(&items);
}

GBytes *items_contents(const Items *items)
{
    GString *contents = g_string_new(NULL);
    for (int has_all = 0; has_all < 2; has_all++) {
        g_autoptr(TestSet) set = test_set_range(0, has_all ? items->labels->len : 0);
        items->write(items, set, contents);
        g_string_append_c(contents, '\n');
    }
    return g_string_free_to_bytes(contents);
}

static void write_lines(const Items *items, const TestSet *set, GString *out)
{
    for (guint i = 0; i < set->len; i++)
        g_string_append_c(g_string_append(out, items->labels->pdata[test_set_at(set, i)]), '\n');
}

Items *items_of_lines(const char *path, GError **error)
{
    g_auto(GStrv) lines = file_read_lines(path, error);
    if (!lines)
        return NULL;
    Items *items = items_new(ITEMS_LINES, NULL);
    items->write = write_lines;
    for (char **line = lines; *line; line++)
        g_ptr_array_add(items->labels, g_strdup(*line));
    g_autofree char *if_none = g_strdup_printf("%s has no lines", path);
    return items_checked(items, if_none, error);
}
