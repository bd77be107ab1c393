/* From a YAML tree to a pipeline. */
#include "steps/pipeline.h"

#include "src/base/error.h"
#include "src/base/text.h"

typedef struct {
    Pipeline *pipeline;
    GHashTable *name_uses;
} PipelineLoader;

static const Option identity_keys[] = {
    { .name = "class", .type = OPTION_TEXT },
    { .name = "name", .type = OPTION_TEXT },
    { .name = "cat", .type = OPTION_TEXT },
    { 0 },
};

static bool blame(const PipelineLoader *loader, const Node *node, GError **error)
{
    return node->line ? fail_prefixed(error, "%s:%u: ", loader->pipeline->source, node->line)
                      : fail_prefixed(error, "%s: ", loader->pipeline->source);
}

#define fail_at(loader, node, error, ...)                                                          \
    (error_set(error, __VA_ARGS__), blame(loader, node, error))

static void step_free(void *data)
{
    Step *step = data;
    json_decref(step->options);
    if (step->steps)
        g_ptr_array_unref(step->steps);
    g_free(step);
}

void pipeline_free(Pipeline *pipeline)
{
    if (!pipeline)
        return;
    g_free(pipeline->source);
    g_ptr_array_unref(pipeline->steps);
    g_ptr_array_unref(pipeline->all);
    json_decref(pipeline->targets);
    g_free(pipeline);
}

static bool read_value(const PipelineLoader *loader, const Option *option, const Node *key,
                       const Node *value, json_t *values, GError **error)
{
    if (json_object_get(values, option->name))
        return fail_at(loader, key, error, "duplicate key '%s'", key->text);
    const Node *culprit;
    json_t *parsed = option_parse_node(option, value, &culprit, error);
    if (parsed)
        return json_object_set_new(values, option->name, parsed) == 0;
    g_prefix_error(error, "%s: ", option->name);
    return blame(loader, culprit, error);
}

/* `nested` is a key that the caller reads itself. */
static bool read_keys(const PipelineLoader *loader, const Node *map, const Option *own,
                      OptionTables tables, const char *nested, json_t *values, GError **error)
{
    const Option *const own_tables[] = { own, NULL };
    for (size_t i = 0; i < node_size(map); i++) {
        const Node *key = node_key(map, i);
        const Option *option = option_find(own_tables, key->text);
        option = option ? option : option_find(tables, key->text);
        if (option && !read_value(loader, option, key, node_value(map, i), values, error))
            return false;
        if (option || (nested && same_key(key->text, nested)))
            continue;
        Nearest nearest = { .typed = key->text };
        const char *known[] = { option_nearest(own_tables, key->text),
                                option_nearest(tables, key->text), nested };
        for (size_t j = 0; j < G_N_ELEMENTS(known); j++)
            if (known[j])
                nearest_consider(&nearest, known[j]);
        return fail_at(loader, key, error, "unknown key '%s'; did you mean '%s'?", key->text,
                       nearest.best);
    }
    return true;
}

static const char *unique_name(const PipelineLoader *loader, const char *name)
{
    const char *given = g_intern_string(name);
    const char *unique = given;
    size_t uses = GPOINTER_TO_SIZE(g_hash_table_lookup(loader->name_uses, given));
    while (g_hash_table_contains(loader->name_uses, unique)) {
        g_autofree char *numbered = g_strdup_printf("%s#%zu", name, ++uses);
        unique = g_intern_string(numbered);
    }
    g_hash_table_insert(loader->name_uses, (void *)given, GSIZE_TO_POINTER(uses));
    g_hash_table_insert(loader->name_uses, (void *)unique, GSIZE_TO_POINTER(1));
    return unique;
}

static bool take_identity(const PipelineLoader *loader, const Node *map, Step *step, GError **error)
{
    const char *name = json_get_text_or(step->options, "name", step->step_class->name);
    const char *cat = json_get_text_or(step->options, "cat", step->step_class->cat);
    if (!*name || strchr(name, '.'))
        return fail_at(loader, node_get(map, "name"), error,
                       "name '%s' must not be empty or hold a dot, which -o splits at", name);
    step->name = unique_name(loader, name);
    step->cat = g_intern_string(cat);
    for (const Option *key = identity_keys; key->name; key++)
        json_object_del(step->options, key->name);
    return true;
}

static bool read_steps(PipelineLoader *loader, const Node *owner, GPtrArray *steps, GError **error);

static bool read_step(PipelineLoader *loader, const Node *map, GPtrArray *steps, GError **error)
{
    if (loader->pipeline->all->len == PIPELINE_STEP_LIMIT)
        return fail_at(loader, map, error, "more than %d steps", PIPELINE_STEP_LIMIT);
    const Node *given = node_get(map, "class");
    if (!given || !given->text)
        return fail_at(loader, map, error, "a step is a map with a 'class', such as 'class: test'");
    const StepClass *step_class = step_class_find(given->text, error);
    if (!step_class)
        return blame(loader, given, error);
    bool is_macro = step_class->kind == STEP_MACRO;
    Step *step = g_new(Step, 1);
    *step = (Step){ .step_class = step_class,
                    .options = json_object(),
                    .steps = is_macro ? g_ptr_array_new() : NULL,
                    .line = map->line };
    g_ptr_array_add(loader->pipeline->all, step);
    g_ptr_array_add(steps, step);
    return read_keys(loader, map, identity_keys, step_class->options, is_macro ? "steps" : NULL,
                     step->options, error) &&
           take_identity(loader, map, step, error) &&
           (!is_macro || read_steps(loader, map, step->steps, error));
}

static bool read_steps(PipelineLoader *loader, const Node *owner, GPtrArray *steps, GError **error)
{
    const Node *list = node_get(owner, "steps");
    if (!list || list->kind != NODE_LIST || !node_size(list))
        return fail_at(loader, list ? list : owner, error,
                       "expected 'steps:' with a list of at least one step");
    for (size_t i = 0; i < node_size(list); i++)
        if (!read_step(loader, node_item(list, i), steps, error))
            return false;
    return true;
}

/* `name` is the key when the targets are a map. */
static bool read_target(const PipelineLoader *loader, const Node *name, const Node *body,
                        GError **error)
{
    static const Option keys[] = { { .name = "name", .type = OPTION_TEXT },
                                   { "env", OPTION_CUSTOM, .parse = step_env_parse },
                                   { 0 } };
    g_autoptr(json_t) target = json_object();
    if (!name && body->kind == NODE_SCALAR)
        name = body;
    else if (body->kind != NODE_MAP && !body->is_null)
        return fail_at(loader, body, error, "a target is a map, with its variables under 'env'");
    if ((name && !read_value(loader, &keys[0], name, name, target, error)) ||
        !read_keys(loader, body, keys, NULL, NULL, target, error))
        return false;
    const char *text = json_get_text_or(target, "name", "");
    if (!*text)
        return fail_at(loader, body, error, "a target needs a 'name'");
    json_t *targets = loader->pipeline->targets;
    for (size_t i = 0; i < json_array_size(targets); i++)
        if (g_str_equal(json_get_text(json_array_get(targets, i), "name"), text))
            return fail_at(loader, body, error, "a second target named '%s'", text);
    return json_array_append(targets, target) == 0;
}

static bool read_targets(const PipelineLoader *loader, const Node *targets, GError **error)
{
    if (targets->kind == NODE_SCALAR || node_size(targets) > PIPELINE_TARGET_LIMIT)
        return fail_at(loader, targets, error,
                       "'targets:' takes a list or map of at most %d boards",
                       PIPELINE_TARGET_LIMIT);
    bool is_map = targets->kind == NODE_MAP;
    for (size_t i = 0; i < node_size(targets); i++)
        if (!read_target(loader, is_map ? node_key(targets, i) : NULL,
                         is_map ? node_value(targets, i) : node_item(targets, i), error))
            return false;
    return true;
}

/* Other keys are free, to hold anchors; but one slip from ours is more likely a mistake. */
static bool check_top_keys(const PipelineLoader *loader, const Node *root, GError **error)
{
    const Node *steps = node_get(root, "steps"), *targets = node_get(root, "targets");
    for (size_t i = 0; root->kind == NODE_MAP && i < node_size(root); i++) {
        const Node *key = node_key(root, i);
        Nearest nearest = { .typed = key->text };
        nearest_consider(&nearest, "steps");
        nearest_consider(&nearest, "targets");
        bool means_steps = g_str_equal(nearest.best, "steps");
        const Node *meant = means_steps ? steps : targets;
        if (!nearest.distance && meant != node_value(root, i))
            return fail_at(loader, key, error, "duplicate key '%s'", key->text);
        bool is_missed = means_steps || node_size(node_value(root, i));
        if (nearest.distance <= 2 && !meant && is_missed)
            return fail_at(loader, key, error, "unknown key '%s'; did you mean '%s'?", key->text,
                           nearest.best);
    }
    return true;
}

Pipeline *pipeline_parse(const char *source, const Node *root, GError **error)
{
    g_autoptr(Pipeline) pipeline = g_new(Pipeline, 1);
    *pipeline = (Pipeline){ g_strdup(source), g_ptr_array_new(),
                            g_ptr_array_new_with_free_func(step_free), json_array() };
    g_autoptr(GHashTable) name_uses = g_hash_table_new(NULL, NULL);
    PipelineLoader loader = { pipeline, name_uses };
    const Node *targets = node_get(root, "targets");
    bool ok = check_top_keys(&loader, root, error) &&
              read_steps(&loader, root, pipeline->steps, error) &&
              (!targets || read_targets(&loader, targets, error));
    return ok ? g_steal_pointer(&pipeline) : NULL;
}

Pipeline *pipeline_load(const char *path, GError **error)
{
    g_autoptr(Node) root = yaml_load(path, error);
    return root ? pipeline_parse(path, root, error) : NULL;
}

Pipeline *pipeline_from_json(const char *source, const json_t *settings, GError **error)
{
    g_autoptr(json_t) ours = json_pack("{sO*sO*}", "steps", json_object_get(settings, "steps"),
                                       "targets", json_object_get(settings, "targets"));
    g_autoptr(Node) root = node_from_json(ours);
    return pipeline_parse(source, root, error);
}

Pipeline *pipeline_of_command(const char *const *argv, GError **error)
{
    for (size_t i = 0; argv[i]; i++)
        if (!g_utf8_validate(argv[i], -1, NULL))
            return fail_null(error, "the command's word '%s' is not UTF-8 text", argv[i]);
    g_autoptr(json_t) settings =
        json_pack("{s[{ssso}]}", "steps", "class", "test", "argv", json_from_strv(argv));
    return pipeline_from_json("the command", settings, error);
}
