#include "src/model/item_sets.h"

#include "src/base/spans.h"

const char *const item_flags[ITEM_KINDS] = { "items", "config", "hunks" };
const char *const item_nouns[ITEM_KINDS] = { "item", "option", "hunk" };

json_t *item_set_to_json(const TestSet *set)
{
    g_autoptr(Spans) spans = spans_new();
    for (guint i = 0; i < set->len; i++)
        spans_add(spans, test_set_at(set, i) + 1, test_set_at(set, i) + 1);
    g_autofree char *text = spans_format(spans, SIZE_MAX);
    return json_string(text);
}

TestSet *item_set_from_json(const json_t *text, guint n_items)
{
    if (!json_is_string(text))
        return NULL;
    g_autoptr(Spans) spans =
        json_string_length(text) ? spans_parse(json_string_value(text), NULL) : spans_new();
    if (!spans || spans_last(spans) > n_items || spans_contain(spans, 0))
        return NULL;
    TestSet *set = test_set_new();
    for (size_t i = 0; i < spans->len; i++)
        for (guint item = spans_at(spans, i).first - 1; item < spans_at(spans, i).last; item++)
            g_array_append_val(set, item);
    return set;
}

const char *item_set_id(const TestSet *set, guint n_items)
{
    if (!set->len || set->len == n_items)
        return g_intern_static_string(set->len ? "all" : "none");
    g_autoptr(json_t) text = item_set_to_json(set);
    g_autofree char *digest =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, json_string_value(text), -1);
    g_autofree char *id = g_strdup_printf("set-%.12s", digest);
    return g_intern_string(id);
}
