#include "steps/measure.h"

#include "src/base/error.h"
#include "src/base/screen.h"
#include "src/base/secrets.h"

#define DIGITS "0123456789"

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

bool pipeline_check_repeatable(const Pipeline *pipeline, const StepFilter *filter, const char *name,
                               GError **error)
{
    g_autoptr(GPtrArray) steps = pipeline_admitted(pipeline, filter);
    const Step *kept = NULL;
    for (size_t i = 0; i < steps->len; i++) {
        const Step *step = steps->pdata[i];
        if (!could_give(step, name, &(Nearest){ .typed = name }))
            continue;
        if (!json_array_size(json_object_get(step->options, "outputs")))
            return true;
        kept = step;
    }
    return !kept || fail(error,
                         "only the step '%s' measures %s, and with `outputs` it does not run for "
                         "each value; measure it in a test step",
                         kept->name, name);
}

typedef struct {
    GRegex *regex;
    char *line; /* the last that matched */
    size_t length;
} LastMatch;

static bool match_line(const char *line, size_t length, void *context, G_GNUC_UNUSED GError **error)
{
    LastMatch *last = context;
    if (!g_regex_match_full(last->regex, line, (gssize)length, 0, 0, NULL, NULL))
        return true;
    g_free(last->line);
    last->line = g_string_free(g_string_new_len(line, (gssize)length), false);
    last->length = length;
    return true;
}

/* A part of the line that matched. */
typedef struct {
    int start, end;
} Captured;

/* Empty if there is no such group. `name` may be NULL. */
static Captured find_group(const GMatchInfo *match, const char *name, int place)
{
    int named = name ? g_regex_get_string_number(g_match_info_get_regex(match), name) : -1;
    Captured group;
    bool is_set =
        g_match_info_fetch_pos(match, named > 0 ? named : place, &group.start, &group.end);
    return is_set && group.start >= 0 && group.end >= group.start ? group : (Captured){ 0 };
}

/* "took (\d+)" finds 1 in "took 1,100", and "(\d+) ms" finds 5 in "1.5 ms". A pattern that spells
 * out the comma or the point means to split there. */
static bool splits_a_number(const char *line, Captured whole, Captured value)
{
    const char *start = line + value.start, *end = line + value.end;
    if (value.start == whole.start && value.start >= 2 && g_ascii_isdigit(start[-2]) &&
        (start[-1] == '.' || (start[-1] == ',' && strspn(start, DIGITS) == 3)))
        return true;
    return value.end == whole.end && *end == ',' && strspn(start, DIGITS) <= 3 &&
           strspn(end + 1, DIGITS) == 3;
}

static char *word_at(const char *text)
{
    return g_strndup(text, strcspn(text, " \t,.;:)]\"'"));
}

/* Reads on where the pattern ends, since a program may go from "900 ms" to "1.1 s", and "(\w+)"
 * finds only "MB" in "MB/s". NULL if it has no unit. */
static char *find_unit(const GMatchInfo *match, Captured whole, Captured value, const char *given)
{
    const char *line = g_match_info_get_string(match);
    Captured group = find_group(match, "unit", 2);
    g_autofree char *unit = g_strndup(line + group.start, group.end - group.start);
    /* In "(\d+(\.\d+)?)" the second group is a part of the number. */
    if (*unit && !strpbrk(unit, DIGITS ".")) {
        g_autofree char *longer = word_at(line + group.start);
        return g_strdup(group.end == whole.end && unit_is_rate(longer) ? longer : unit);
    }
    g_autofree char *next = word_at(line + value.end + strspn(line + value.end, " \t"));
    /* In "avg 5 min 3 max 9" it is no unit. */
    bool is_unit = (unit_is_scaled(next) && !g_str_equal(next, "min")) || unit_is_rate(next);
    return g_strdup(!given && value.end == whole.end && is_unit ? next : given);
}

/* The number and its unit are kept, so they must outlast the masking of their line. */
static bool takes_from_secret(const LastMatch *last, Captured value, const char *unit)
{
    g_autofree char *masked = g_memdup2(last->line, last->length + 1);
    secrets_mask(masked, last->length);
    return memcmp(masked + value.start, last->line + value.start, value.end - value.start) != 0 ||
           (unit && strstr(last->line, unit) && !strstr(masked, unit));
}

static void add_match(const LastMatch *last, const char *name, const char *given_unit,
                      Measurements **list)
{
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match_full(last->regex, last->line, (gssize)last->length, 0, 0, &match, NULL);
    Captured whole = find_group(match, NULL, 0), value = find_group(match, "value", 1);
    g_autofree char *number = g_strndup(last->line + value.start, value.end - value.start);
    g_autofree char *unit = find_unit(match, whole, value, given_unit);
    if (takes_from_secret(last, value, unit))
        measurements_add_missing(list, name, "the pattern takes a part of a secret");
    else if (splits_a_number(last->line, whole, value))
        measurements_add_missing(list, name, "the pattern takes only a part of the number");
    else
        measurements_add_text(list, name, number, unit);
}

static bool measure_one(const char *name, const json_t *entry, StepResult *result, GError **error)
{
    g_autoptr(GRegex) regex = regex_compile(json_get_text(entry, "pattern"), error);
    LastMatch last = { .regex = regex };
    g_autoptr(ScreenLines) screen = screen_lines_new(LOG_LINE_LIMIT, match_line, &last);
    bool ok = regex &&
              log_read_unmasked(step_result_last_attempt(result)->log, screen_lines_feed, screen,
                                error) &&
              screen_lines_finish(screen, error);
    if (last.line)
        add_match(&last, name, json_get_text(entry, "unit"), &result->measurements);
    else
        measurements_add_missing(&result->measurements, name, "no line of the log matches");
    g_free(last.line);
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
