#include "reports/lisa/steps.h"

#include "src/base/error.h"

static const struct {
    const char *tag, *class_name, *cat;
} CLASSES[] = {
    { "!macro-step", "macro", "macro" },        { "!shell-step", "shell", "shell" },
    { "!build-step", "build", "build" },        { "!flash-step", "flash", "flash" },
    { "!reboot-step", "reboot", "boot" },       { "!yield-step", "yield", "yield" },
    { "!test-step", "test", "test" },           { "!exekall-LISA-test-step", "LISA-test", "test" },
    { "!LISA-test-step", "LISA-test", "test" },
};

/* Options stay text, as in a steps file; loading them checks them. */
static json_t *option_value(const Value *value, unsigned depth)
{
    if (value->text || depth == 0)
        return json_text(value->text ? value->text : "");
    json_t *container = value->is_map ? json_object() : json_array();
    for (size_t i = 0; i < value_length(value); i += value->is_map ? 2 : 1) {
        if (!value->is_map)
            json_array_append_new(container, option_value(value->items[i], 0));
        else if (value->items[i]->text)
            json_object_set_new(container, value->items[i]->text,
                                option_value(value->items[i + 1], depth - 1));
    }
    return container;
}

static void store_options(const Value *step, json_t *stored)
{
    for (size_t i = 0; i < step->size; i += 2) {
        const char *key = step->items[i]->text;
        const Value *value = step->items[i + 1];
        if (!key || g_str_equal(key, "steps_list") || (!value->text && !value->items))
            continue;
        g_autofree char *dashed = g_strdelimit(g_strdup(key), "_", '-');
        json_object_set_new(stored, dashed, option_value(value, 2));
    }
}

static void store_unique_name(LisaSteps *known, json_t *stored)
{
    const char *given = json_get_text_or(stored, "name", json_get_text(stored, "class"));
    size_t uses = json_get_int(known->name_uses, given) + 1;
    json_set_count(known->name_uses, given, uses);
    json_object_set_new(stored, "name",
                        uses > 1 ? json_sprintf("%s#%zu", given, uses) : json_string(given));
}

static bool store_steps(LisaSteps *known, const Value *macro, json_t *owner, unsigned depth,
                        GError **error);

static bool store_step(LisaSteps *known, const Value *step, json_t *list, unsigned depth,
                       GError **error)
{
    size_t kind = 0;
    while (kind < G_N_ELEMENTS(CLASSES) && !g_str_equal(CLASSES[kind].tag, step->tag))
        kind++;
    if (!step->is_map || g_hash_table_contains(known->stored, step))
        return value_fail(step, error, "expected a step that is not listed twice");
    /* A plugin's step can be shown and compared, but not resumed. */
    bool is_known = kind < G_N_ELEMENTS(CLASSES);
    json_t *stored = json_object();
    json_array_append_new(list, stored);
    store_options(step, stored);
    json_object_set_new(
        stored, "class",
        json_text(is_known ? CLASSES[kind].class_name : step->tag + (*step->tag == '!')));
    if (!json_get_text(stored, "cat"))
        json_object_set_new(stored, "cat", json_string(is_known ? CLASSES[kind].cat : "plugin"));
    store_unique_name(known, stored);
    g_hash_table_insert(known->stored, (void *)step, stored);
    return !value_get(step, "steps_list") || store_steps(known, step, stored, depth + 1, error);
}

static bool store_steps(LisaSteps *known, const Value *macro, json_t *owner, unsigned depth,
                        GError **error)
{
    const Value *steps = value_get(macro, "steps_list");
    json_t *list = json_array();
    json_object_set_new(owner, "steps", list);
    if (depth > LISA_MACRO_DEPTH_LIMIT)
        return value_fail(macro, error, "macros are nested too deep");
    for (size_t i = 0; i < value_length(steps); i++)
        if (!store_step(known, value_at(steps, i), list, depth, error))
            return false;
    return true;
}

bool lisa_steps_store(LisaSteps *known, const Value *root, json_t *settings, GError **error)
{
    return store_steps(known, root, settings, 0, error);
}

/* LISA drops a step that was skipped on resuming from the list, but not from earlier results. */
const json_t *lisa_steps_find(LisaSteps *known, const Value *result, GError **error)
{
    const Value *step = value_get(result, "step");
    if (!step)
        return fail_null(error, "line %u: a result has no step; is the file cut short?",
                         result->line);
    if (!g_hash_table_contains(known->stored, step) &&
        !store_step(known, step, known->unlisted, 0, error))
        return NULL;
    return g_hash_table_lookup(known->stored, step);
}
