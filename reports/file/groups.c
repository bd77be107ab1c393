#include "reports/file/groups.h"

#include <inttypes.h>

static unsigned group_hash(const void *key)
{
    const Group *group = key;
    return g_str_hash(group->result) ^ g_direct_hash(group->origin) ^ (unsigned)group->shift;
}

static gboolean group_equal(const void *a, const void *b)
{
    const Group *left = a;
    const Group *right = b;
    return left->origin == right->origin && left->shift == right->shift &&
           g_str_equal(left->result, right->result);
}

static void group_free(void *data)
{
    Group *group = data;
    g_free(group->result);
    g_array_unref(group->numbers);
    g_array_unref(group->micros);
    if (group->values)
        g_string_free(group->values, true);
    g_free(group);
}

Groups *groups_new(void)
{
    Groups *groups = g_new(Groups, 1);
    groups->list = g_ptr_array_new_with_free_func(group_free);
    groups->index = g_hash_table_new(group_hash, group_equal);
    return groups;
}

void groups_free(Groups *groups)
{
    g_hash_table_unref(groups->index);
    g_ptr_array_unref(groups->list);
    g_free(groups);
}

/* Adds the times to the group, which it makes if need be. */
static Group *join(Groups *groups, const char *result, const char *origin, uint64_t shift,
                   const GArray *micros)
{
    Group key = { .result = (char *)result, .origin = origin, .shift = shift };
    Group *group = g_hash_table_lookup(groups->index, &key);
    if (!group) {
        group = g_new(Group, 1);
        *group = (Group){ g_strdup(result), origin, shift, spans_new(),
                          .micros = numbers_from_json(NULL) };
        g_ptr_array_add(groups->list, group);
        g_hash_table_add(groups->index, group);
    }
    g_array_set_size(group->micros, MAX(group->micros->len, micros->len));
    for (size_t i = 0; i < micros->len; i++)
        g_array_index(group->micros, uint64_t, i) += g_array_index(micros, uint64_t, i);
    return group;
}

static GString *values_of(Group *group)
{
    return group->values = group->values ? group->values : g_string_new(NULL);
}

void groups_add(Groups *groups, const char *result, const Stamp *stamp)
{
    Group *group =
        join(groups, result, stamp->origin, stamp->serial - stamp->number, stamp->micros);
    spans_add(group->numbers, stamp->number, stamp->number);
    if (!stamp->values)
        return;
    bool follows = group->last_valued && stamp->number > group->last_valued;
    g_string_append_printf(values_of(group), "%s%" PRIu64 " %s\n", follows ? "+" : "",
                           stamp->number - (follows ? group->last_valued : 0), stamp->values);
    group->last_valued = stamp->number;
}

const char *group_next_values(const char **lines, uint64_t *number)
{
    const char *line = *lines, *end = strchr(line, '\n');
    if (!end)
        return NULL;
    char *rest;
    *number = (*line == '+' ? *number : 0) + g_ascii_strtoull(line, &rest, 10);
    *lines = end + 1;
    return rest;
}

json_t *groups_to_json(const Groups *groups)
{
    json_t *array = json_array();
    for (size_t i = 0; i < groups->list->len; i++) {
        const Group *group = groups->list->pdata[i];
        g_autofree char *numbers = spans_format(group->numbers, SIZE_MAX);
        json_array_append_new(array,
                              json_pack("{sssssIsossss*}", "numbers", numbers, "origin",
                                        group->origin, "shift", (json_int_t)group->shift, "micros",
                                        numbers_to_json(group->micros), "result", group->result,
                                        "values", group->values ? group->values->str : NULL));
    }
    return array;
}

bool groups_add_json(Groups *groups, const json_t *array, Spans *added)
{
    size_t i;
    const json_t *item;
    json_array_foreach (array, i, item) {
        const char *result = json_get_text(item, "result");
        const char *origin = iteration_origin(json_get_text(item, "origin"));
        g_autoptr(Spans) numbers = spans_parse(json_get_text_or(item, "numbers", ""), NULL);
        g_autoptr(GArray) micros = numbers_from_json(json_object_get(item, "micros"));
        if (!result || !origin || !numbers)
            return false;
        Group *group = join(groups, result, origin, json_get_int(item, "shift"), micros);
        spans_add_all(group->numbers, numbers);
        spans_add_all(added, numbers);
        if (json_get_text(item, "values"))
            g_string_append(values_of(group), json_get_text(item, "values"));
        group->last_valued = 0;
    }
    spans_sort(added);
    return true;
}
