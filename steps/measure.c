#include "steps/measure.h"

#include "src/base/error.h"
#include "src/base/screen.h"

static bool add_pattern(json_t *patterns, const char *name, const char *pattern, const char *unit,
                        GError **error)
{
    if (!*name || strpbrk(name, "*?["))
        return fail(error, "'%s' cannot name a measurement", name);
    if (usage_kind(name) < USAGE_KINDS)
        return fail(error, "'%s' is measured for every step; choose another name", name);
    g_autoptr(GRegex) regex = regex_compile(pattern, error);
    if (!regex)
        return fail_prefixed(error, "%s: ", name);
    if (!g_regex_get_capture_count(regex))
        return fail(error, "%s: the pattern needs a group around the number, as in 'took (\\S+)'",
                    name);
    json_object_set_new(
        patterns, name,
        json_pack("{soso*}", "pattern", json_text(pattern), "unit", unit ? json_text(unit) : NULL));
    return true;
}

static bool add_assignment(json_t *patterns, const char *text, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, "=", 2);
    if (!parts[0] || !parts[1] || !g_utf8_validate(text, -1, NULL))
        return fail(error, "'%s' is not NAME=REGEX", text);
    return add_pattern(patterns, parts[0], parts[1], NULL, error);
}

static bool add_entry(json_t *patterns, const char *name, const Node *value, GError **error)
{
    const Node *pattern = value->kind == NODE_MAP ? node_get(value, "pattern") : value;
    const Node *unit = node_get(value, "unit");
    if (!pattern || !pattern->text || (unit && !unit->text) || node_size(value) > 1U + !!unit)
        return fail(error, "%s takes a regex, or {pattern: REGEX, unit: UNIT}", name);
    return add_pattern(patterns, name, pattern->text, unit ? unit->text : NULL, error);
}

json_t *step_measure_parse(const Node *node, const Node **culprit, GError **error)
{
    g_autoptr(json_t) patterns = json_object();
    bool ok = node->kind != NODE_LIST || fail(error, "it takes a map of NAME: REGEX, not a list");
    if (node->kind == NODE_SCALAR && !node->is_null)
        ok = add_assignment(patterns, node->text, error);
    for (size_t i = 0; ok && i < node_size(node); i++) {
        *culprit = node_key(node, i);
        ok = add_entry(patterns, (*culprit)->text, node_value(node, i), error);
    }
    return ok ? g_steal_pointer(&patterns) : NULL;
}

bool pipeline_add_measures(Pipeline *pipeline, const json_t *texts, GError **error)
{
    g_autoptr(json_t) patterns = json_object();
    for (size_t i = 0; i < json_array_size(texts); i++)
        if (!add_assignment(patterns, json_text_value(json_array_get(texts, i)), error))
            return fail_prefixed(error, "--measure: ");
    bool is_taken = !json_object_size(patterns);
    for (size_t i = 0; json_object_size(patterns) && i < pipeline->all->len; i++) {
        Step *step = pipeline->all->pdata[i];
        if (step->step_class->kind != STEP_TEST)
            continue;
        json_t *all = json_deep_copy(patterns);
        json_object_update_missing(all, json_object_get(step->options, "measure"));
        json_object_set_new(step->options, "measure", all);
        is_taken = true;
    }
    return is_taken || fail(error, "--measure needs a test step; use -o STEP.measure=NAME=REGEX");
}

static bool could_give(const Step *step, const char *wanted, Nearest *nearest)
{
    bool is_named = g_str_has_prefix(wanted, step->name) && wanted[strlen(step->name)] == '.';
    const char *own = is_named ? wanted + strlen(step->name) + 1 : wanted;
    if (usage_kind(own) < USAGE_KINDS)
        return is_named || step->step_class->kind == STEP_TEST;
    const char *name;
    json_t *unused;
    json_object_foreach (json_object_get(step->options, "measure"), name, unused) {
        nearest_consider(nearest, name);
        if (glob_matches(own, name) || g_str_equal(wanted, name))
            return true;
    }
    /* What results hold is known only once they are read. */
    return json_object_get(step->options, "results") || step->step_class->runs_exekall;
}

static void ask_for_metric(Step *step, const char *name)
{
    g_autofree char *own_memory = g_strconcat(step->name, ".memory", NULL);
    if (strstr(name, "time:") && json_object_get(step->options, "results"))
        json_object_set_new(step->options, "case-times", json_true());
    if (g_str_equal(name, own_memory) ||
        (g_str_equal(name, "memory") && step->step_class->kind == STEP_TEST))
        json_object_set_new(step->options, "exact-memory", json_true());
}

bool pipeline_prepare_metric(Pipeline *pipeline, const StepFilter *filter, const char *name,
                             GError **error)
{
    g_autoptr(GPtrArray) steps = pipeline_admitted(pipeline, filter);
    for (size_t i = 0; i < steps->len; i++)
        ask_for_metric(steps->pdata[i], name);
    Nearest nearest = { .typed = name };
    for (size_t i = 0; i < steps->len; i++)
        if (could_give(steps->pdata[i], name, &nearest))
            return true;
    if (usage_kind(name) < USAGE_KINDS)
        return fail(error, "--metric %s is that of the test steps, and none runs; give STEP.%s",
                    name, name);
    for (UsageKind kind = 0; kind < USAGE_KINDS; kind++)
        nearest_consider(&nearest, usage_names[kind]);
    return fail(error, "no step measures '%s'; did you mean '%s'? --measure NAME=REGEX adds one",
                name, nearest.best);
}

typedef struct {
    GRegex *regex;
    char *number, *unit; /* on the last line that matched */
} LastMatch;

static char *fetch_group(const GMatchInfo *match, const char *name, int place)
{
    int named = g_regex_get_string_number(g_match_info_get_regex(match), name);
    return g_match_info_fetch(match, named > 0 ? named : place);
}

static bool match_line(const char *line, size_t length, void *context, G_GNUC_UNUSED GError **error)
{
    LastMatch *last = context;
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match_full(last->regex, line, (gssize)length, 0, 0, &match, NULL))
        return true;
    g_free(last->number);
    g_free(last->unit);
    last->number = fetch_group(match, "value", 1);
    last->unit = fetch_group(match, "unit", 2);
    /* In "(\d+(\.\d+)?)" the second group is a part of the number. */
    if (last->unit && (!*last->unit || strpbrk(last->unit, "0123456789.")))
        g_clear_pointer(&last->unit, g_free);
    return true;
}

/* The log is read with its secrets masked, since the number is kept. */
static bool measure_one(const char *name, const json_t *entry, StepResult *result, GError **error)
{
    g_autoptr(GRegex) regex = regex_compile(json_get_text(entry, "pattern"), error);
    LastMatch last = { .regex = regex };
    g_autoptr(ScreenLines) screen = screen_lines_new(LOG_LINE_LIMIT, match_line, &last);
    bool ok = regex &&
              log_read(step_result_last_attempt(result)->log, screen_lines_feed, screen, error) &&
              screen_lines_finish(screen, error);
    if (last.number)
        measurements_add_text(&result->measurements, name, last.number,
                              last.unit ? last.unit : json_get_text(entry, "unit"));
    else
        measurements_add_missing(&result->measurements, name, "no line of the log matches");
    g_free(last.number);
    g_free(last.unit);
    return ok;
}

bool step_measure(const Step *step, StepResult *result, GError **error)
{
    const char *name;
    json_t *entry;
    json_object_foreach (json_object_get(step->options, "measure"), name, entry)
        if (!measure_one(name, entry, result, error))
            return false;
    return true;
}
