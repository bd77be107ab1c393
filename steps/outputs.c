#include "steps/outputs.h"

#include "src/base/error.h"
#include "src/base/walk.h"

static bool add_pattern(json_t *patterns, const char *text, GError **error)
{
    if (g_path_is_absolute(text) || *text == '~' || strchr(text, '$'))
        return fail(error, "'%s' is not a path from the steps' folder, with no variables", text);
    if (!text[strspn(text, "./")])
        return fail(error, "'%s' names no file or folder that the build makes", text);
    return json_array_append_new(patterns, json_text(text)) == 0;
}

json_t *step_outputs_parse(const Node *node, const Node **culprit, GError **error)
{
    static const char USAGE[] = "it takes a list of files, folders or patterns";
    g_autoptr(json_t) patterns = json_array();
    for (size_t i = 0; node->kind == NODE_LIST && i < node_size(node); i++) {
        const Node *item = *culprit = node_item(node, i);
        if (!item->text || item->is_null)
            return fail_null(error, USAGE);
        if (!add_pattern(patterns, item->text, error))
            return NULL;
    }
    g_auto(GStrv) words = g_strsplit(node->text && !node->is_null ? node->text : "", " ", -1);
    for (char **word = words; *word; word++)
        if (**word && !add_pattern(patterns, *word, error))
            return NULL;
    return json_array_size(patterns) ? g_steal_pointer(&patterns) : fail_null(error, USAGE);
}

static bool is_class(const Step *step, const char *name)
{
    return g_str_equal(step->step_class->name, name);
}

/* Yields bear on no build, and outputs_check() refuses any other class. */
GPtrArray *outputs_steps(const Pipeline *pipeline, const StepFilter *filter)
{
    GPtrArray *steps = pipeline_admitted(pipeline, filter);
    bool is_leading = false;
    for (guint i = steps->len; i-- > 0;) {
        const Step *step = steps->pdata[i];
        is_leading |= json_object_get(step->options, "outputs") != NULL;
        if (!is_leading || is_class(step, "yield"))
            g_ptr_array_remove_index(steps, i);
    }
    return steps;
}

char **outputs_patterns(const GPtrArray *steps)
{
    g_autoptr(json_t) patterns = json_array();
    for (size_t i = 0; i < steps->len; i++)
        json_array_extend(patterns, json_object_get(((Step *)steps->pdata[i])->options, "outputs"));
    return json_to_strv(patterns);
}

static const char *obstacle(const Pipeline *pipeline, const Step *step)
{
    if (!g_ptr_array_find(pipeline->steps, step, NULL))
        return "is inside a macro";
    if (!is_class(step, "build"))
        return "comes first and is no build step: give it that class, or move it down";
    if (json_is_false(json_object_get(step->options, "once")))
        return "has 'once: false'";
    if (json_get_int(step->options, "every-n-iterations") > 1)
        return "has 'every-n-iterations'";
    const char *name;
    json_t *values;
    json_object_foreach (json_object_get(step->options, "env"), name, values)
        if (json_array_size(values) > 1)
            return "has an 'env' that changes with the iteration";
    return NULL;
}

bool outputs_check(const Pipeline *pipeline, const StepFilter *filter, GError **error)
{
    g_autoptr(GPtrArray) steps = outputs_steps(pipeline, filter);
    for (size_t i = 0; i < steps->len; i++) {
        const Step *step = steps->pdata[i];
        const char *why = obstacle(pipeline, step);
        g_autofree char *line = step->line ? g_strdup_printf(":%u", step->line) : g_strdup("");
        if (why)
            return fail(error,
                        "%s%s: a build with 'outputs' is made once, apart from the other steps, "
                        "but step '%s' %s",
                        pipeline->source, line, step->name, why);
    }
    return true;
}

static bool is_output(const char *path)
{
    g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);
    bool has_leftovers = false;
    for (const char *name; dir && (name = g_dir_read_name(dir)); has_leftovers = true)
        if (!g_str_has_suffix(name, OUTPUT_ASIDE_SUFFIX))
            return true;
    return !has_leftovers && !strstr(path, OUTPUT_ASIDE_SUFFIX) &&
           g_file_test(path, G_FILE_TEST_EXISTS);
}

const char *outputs_missing(const Step *step, const char *dir)
{
    g_autofree char *here = dir ? NULL : g_get_current_dir();
    size_t i;
    const json_t *pattern;
    json_array_foreach (json_object_get(step->options, "outputs"), i, pattern) {
        g_autoptr(GPtrArray) found = walk_pattern(dir ? dir : here, json_string_value(pattern));
        bool exists = false;
        for (size_t j = 0; j < found->len && !exists; j++)
            exists = is_output(found->pdata[j]);
        if (!exists)
            return json_string_value(pattern);
    }
    return NULL;
}
