/* Overriding, checking and storing a loaded pipeline. */
#include "steps/pipeline.h"

#include "src/base/error.h"
#include "src/base/text.h"
#include "steps/outputs.h"

bool pipeline_has_option(const Pipeline *pipeline, const char *key)
{
    for (size_t i = 0; i < pipeline->all->len; i++)
        if (option_find(((Step *)pipeline->all->pdata[i])->step_class->options, key))
            return true;
    return false;
}

static bool has_class(const GPtrArray *steps, const char *name)
{
    for (size_t i = 0; i < steps->len; i++)
        if (g_str_equal(((Step *)steps->pdata[i])->step_class->name, name))
            return true;
    return false;
}

bool pipeline_has_test(const Pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline->all->len; i++)
        if (((Step *)pipeline->all->pdata[i])->step_class->kind == STEP_TEST)
            return true;
    return false;
}

bool pipeline_has_class(const Pipeline *pipeline, const char *name)
{
    return has_class(pipeline->all, name);
}

bool pipeline_runs_class(const Pipeline *pipeline, const StepFilter *filter, const char *name)
{
    g_autoptr(GPtrArray) steps = pipeline_admitted(pipeline, filter);
    return has_class(steps, name);
}

bool pipeline_check_pattern(const Pipeline *pipeline, const char *pattern, GError **error)
{
    Nearest nearest = { .typed = pattern };
    for (size_t i = 0; i < pipeline->all->len; i++) {
        const Step *step = pipeline->all->pdata[i];
        if (step_pattern_check(pattern, step->name, step->cat, &nearest))
            return true;
    }
    return step_pattern_fail(&nearest, error);
}

static bool apply_override(Pipeline *pipeline, const Override *override, GError **error)
{
    Nearest nearest = { .typed = override->key };
    bool taken = false;
    for (size_t i = 0; i < pipeline->all->len; i++) {
        Step *step = pipeline->all->pdata[i];
        if (!step_matches(override->pattern, step->name, step->cat))
            continue;
        const Option *option = option_find(step->step_class->options, override->key);
        if (!option) {
            nearest_consider(&nearest, option_nearest(step->step_class->options, override->key));
            continue;
        }
        json_t *value = option_parse(option, override->value, error);
        if (!value)
            return false;
        if (g_str_equal(option->name, "cmd"))
            json_object_del(step->options, "argv");
        json_object_set_new(step->options, option->name, value);
        taken = true;
    }
    return taken || fail(error, "no such step has an option '%s'; did you mean '%s'?",
                         override->key, nearest.best);
}

bool pipeline_override(Pipeline *pipeline, const char *text, GError **error)
{
    g_auto(Override) override = override_split(text);
    return (pipeline_check_pattern(pipeline, override.pattern, error) &&
            apply_override(pipeline, &override, error)) ||
           fail_prefixed(error, "-o %s: ", text);
}

/* An option that a background step has and cannot honour; or NULL. */
static const char *background_clash(const json_t *options)
{
    static const char *const switches[] = { "once", "interactive", "use-systemd-run" };
    if (!json_get_bool(options, "background"))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++)
        if (json_get_bool(options, switches[i]))
            return switches[i];
    return json_get_int(options, "trials") > 1 ? "trials" : NULL;
}

static bool check_command(const Pipeline *pipeline, const Step *step, GError **error)
{
    const char *cmd = json_get_text_or(step->options, "cmd", "");
    bool has_cmd = cmd[strspn(cmd, " \t\r\n")];
    bool has_argv = json_object_get(step->options, "argv");
    const char *clash = background_clash(step->options);
    if (has_cmd != has_argv && !clash)
        return true;
    g_autofree char *line = step->line ? g_strdup_printf(":%u", step->line) : g_strdup("");
    if (clash)
        return fail(error, "%s%s: step '%s' runs in the background, so it takes no '%s'",
                    pipeline->source, line, step->name, clash);
    return fail(error, "%s%s: step '%s' has %s", pipeline->source, line, step->name,
                has_cmd ? "both 'cmd' and 'argv'" : "no 'cmd'");
}

static void add_admitted(const GPtrArray *steps, const StepFilter *filter, GPtrArray *admitted)
{
    for (size_t i = 0; i < steps->len; i++) {
        Step *step = steps->pdata[i];
        StepFilter inner;
        if (!step_filter_admits(filter, step->name, step->cat, step->steps, &inner))
            continue;
        if (step->steps)
            add_admitted(step->steps, &inner, admitted);
        else
            g_ptr_array_add(admitted, step);
    }
}

GPtrArray *pipeline_admitted(const Pipeline *pipeline, const StepFilter *filter)
{
    GPtrArray *admitted = g_ptr_array_new();
    add_admitted(pipeline->steps, filter, admitted);
    return admitted;
}

bool pipeline_finish(Pipeline *pipeline, const StepFilter *filter, GError **error)
{
    for (size_t i = 0; i < pipeline->all->len; i++) {
        Step *step = pipeline->all->pdata[i];
        options_add_defaults(step->step_class->options, step->options);
        if (step->step_class->default_cmd && !json_object_get(step->options, "cmd") &&
            !json_object_get(step->options, "argv"))
            json_object_set_new(step->options, "cmd", json_string(step->step_class->default_cmd));
    }
    g_autoptr(GPtrArray) admitted = pipeline_admitted(pipeline, filter);
    for (size_t i = 0; i < admitted->len; i++)
        if (!check_command(pipeline, admitted->pdata[i], error))
            return false;
    return (admitted->len || fail(error, "--skip and --only leave no step to run")) &&
           outputs_check(pipeline, filter, error);
}

static json_t *steps_to_json(const GPtrArray *steps)
{
    json_t *array = json_array();
    for (size_t i = 0; i < steps->len; i++) {
        const Step *step = steps->pdata[i];
        json_t *object = json_pack("{sssoso}", "class", step->step_class->name, "name",
                                   json_text(step->name), "cat", json_text(step->cat));
        json_object_update(object, step->options);
        if (step->steps)
            json_object_set_new(object, "steps", steps_to_json(step->steps));
        json_array_append_new(array, object);
    }
    return array;
}

void pipeline_store(const Pipeline *pipeline, json_t *settings)
{
    json_object_set_new(settings, "steps", steps_to_json(pipeline->steps));
    if (json_array_size(pipeline->targets))
        json_object_set(settings, "targets", pipeline->targets);
}
