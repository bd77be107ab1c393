#include "src/model/metric.h"

#include "src/base/error.h"

#include <math.h>

const Option metric_flags[] = {
    { "metric", OPTION_TEXT, "NAME",
      "judge a measurement, not failures: time, cpu, memory, or one that a step gives",
      .traits = FLAG_REPEATED | FLAG_KEPT, .topic = TOPIC_METRICS },
    { "higher-is-better", OPTION_SWITCH,
      .help = "count a fall of the metric as the regression, not a rise", .traits = FLAG_KEPT },
    { 0 },
};

const Option measure_flags[] = {
    { "measure", OPTION_TEXT, "NAME=REGEX",
      "read a number from a test's log: the regex's group, on the last line that matches",
      .traits = FLAG_REPEATED, .topic = TOPIC_METRICS },
    { 0 },
};

bool metric_single(const json_t *options, const char **name, GError **error)
{
    const json_t *names = json_object_get(options, "metric");
    *name = json_string_value(json_array_get(names, 0));
    if (json_array_size(names) > 1)
        return fail(error, "give just one --metric");
    return *name || !json_get_bool(options, "higher-is-better") ||
           fail(error, "--higher-is-better needs --metric");
}

static MetricValue no_value(MetricStatus status, const char *why)
{
    return (MetricValue){ status, NAN, "", .why = why };
}

static bool is_of_kind(const Measurement *item, const char *kind)
{
    return g_str_has_prefix(item->name, kind) && item->name[strlen(kind)] == ':';
}

bool metric_means_benchmarks(const char *name, const StepResult *step)
{
    UsageKind kind = usage_kind(name);
    if (!step->attempts->len)
        return kind < USAGE_KINDS && step->measurements;
    if (kind >= USAGE_MEMORY || !step->is_test || json_get_bool(step->data, "case_times"))
        return false;
    for (size_t i = 0; i < measurements_size(step->measurements); i++)
        if (is_of_kind(measurement_at(step->measurements, i), "time"))
            return true;
    return false;
}

Measurements *metric_benchmarks(const GPtrArray *steps, const char *name)
{
    Measurements *found = NULL;
    for (size_t i = 0; i < steps->len; i++) {
        const StepResult *step = steps->pdata[i];
        if (!metric_means_benchmarks(name, step))
            continue;
        found = found ? found : g_array_new(false, false, sizeof(Measurement));
        for (size_t j = 0; step->outcome == OUTCOME_PASSED && j < step->measurements->len; j++)
            if (is_of_kind(measurement_at(step->measurements, j), name))
                measurements_append(&found, measurement_at(step->measurements, j), 1);
    }
    measurements_merge_repeats(found);
    return found;
}

static MetricValue only_benchmark(const Measurements *found)
{
    if (found->len != 1)
        return no_value(
            METRIC_MISSING,
            found->len
                ? "it has several benchmarks"
                : "no benchmark gives it; STEP.cpu and STEP.memory are those of a whole step");
    const Measurement *only = measurement_at(found, 0);
    return only->missing
               ? no_value(METRIC_MISSING, only->missing)
               : (MetricValue){ METRIC_OK, only->number, only->unit, .is_benchmark = true };
}

/* A step that only its cases failed has still run to its end. */
static bool gives_values(const StepResult *step, bool excuses_cases)
{
    return step->outcome == OUTCOME_PASSED ||
           (excuses_cases && step->verdict == VERDICT_BAD && case_set_size(step->cases) &&
            step_result_besides_cases(step) == VERDICT_NA);
}

/* Adds to `found`, under the step's name, what it has of that name. */
static void look_in_step(const StepResult *step, const char *name, bool is_named,
                         bool excuses_cases, Measurements **found)
{
    UsageKind kind = usage_kind(name);
    Measurement item = { 0 };
    if (kind < USAGE_KINDS && (is_named || step->is_test)) {
        /* Earlier releases kept only the time of the whole step. */
        bool is_older = kind == USAGE_TIME && isnan(step->usage[kind]) && step->attempts->len;
        item = (Measurement){ name, usage_units[kind], NULL,
                              is_older ? step->seconds : step->usage[kind] };
        if (isnan(item.number))
            item.missing =
                kind == USAGE_MEMORY && !isnan(step->usage[USAGE_TIME])
                    ? "the peak is too low to tell from bisector's own; run it with --metric memory"
                    : "it was not recorded";
    }
    for (size_t i = 0;
         kind == USAGE_KINDS && !item.name && i < measurements_size(step->measurements); i++)
        if (g_str_equal(measurement_at(step->measurements, i)->name, name))
            item = *measurement_at(step->measurements, i);
    if (!item.name)
        return;
    if (!gives_values(step, excuses_cases))
        item.missing = "its step did not pass";
    item.name = step->name;
    measurements_append(found, &item, 1);
}

static Measurements *look_in_steps(const GPtrArray *steps, const char *name, bool excuses_cases)
{
    Measurements *found = NULL;
    for (size_t i = 0; i < steps->len; i++)
        look_in_step(steps->pdata[i], name, false, excuses_cases, &found);
    const char *dot = found ? NULL : strchr(name, '.');
    if (!dot)
        return found;
    for (size_t i = 0; i < steps->len; i++) {
        const StepResult *step = steps->pdata[i];
        if (g_str_has_prefix(name, step->name) && name + strlen(step->name) == dot)
            look_in_step(step, dot + 1, true, excuses_cases, &found);
    }
    return found;
}

static MetricValue join_steps(const Measurements *by_step, UsageKind kind)
{
    MetricValue value = no_value(METRIC_MISSING, "no step that ran measures it");
    for (size_t i = 0; i < measurements_size(by_step); i++) {
        const Measurement *item = measurement_at(by_step, i);
        if (item->missing && kind < USAGE_MEMORY)
            return no_value(METRIC_MISSING, item->missing);
        if (item->missing && value.status != METRIC_OK)
            value.why = item->missing;
        if (item->missing)
            continue;
        double number = value.status != METRIC_OK || kind == USAGE_KINDS ? item->number
                        : kind == USAGE_MEMORY ? MAX(value.number, item->number)
                                               : value.number + item->number;
        value = (MetricValue){ METRIC_OK, number, .unit = item->unit };
    }
    return value;
}

static MetricValue find_value(const Iteration *iteration, const StepFilter *filter,
                              const char *name, bool excuses_cases)
{
    Verdict verdict = iteration_verdict(iteration, filter);
    if (verdict == VERDICT_BAD && !excuses_cases)
        return no_value(METRIC_FAILED, "the run failed");
    if (verdict > VERDICT_BAD)
        return no_value(METRIC_UNTESTED, "the run was untestable or aborted");
    g_autoptr(GPtrArray) steps = iteration_steps(iteration, filter);
    g_autoptr(GArray) benchmarks = metric_benchmarks(steps, name);
    g_autoptr(GArray) by_step = look_in_steps(steps, name, excuses_cases);
    if (!by_step && !benchmarks && verdict == VERDICT_NA)
        return no_value(METRIC_UNTESTED, "no test ran");
    measurements_merge_repeats(by_step);
    MetricValue value =
        benchmarks ? only_benchmark(benchmarks) : join_steps(by_step, usage_kind(name));
    return value.status != METRIC_OK || isfinite(value.number)
               ? value
               : no_value(METRIC_MISSING, "it was not recorded");
}

MetricValue iteration_metric(const Iteration *iteration, const StepFilter *filter, const char *name)
{
    return find_value(iteration, filter, name, false);
}

MetricValue iteration_metric_despite_cases(const Iteration *iteration, const char *name)
{
    return find_value(iteration, NULL, name, true);
}

static const struct {
    const char *base, *unit;
    double size;
} prefixes[] = {
    { "s", "s", 1 },        { "s", "ms", 1e-3 },    { "s", "us", 1e-6 },    { "s", "ns", 1e-9 },
    { "s", "ps", 1e-12 },   { "B", "GiB", 0x1p30 }, { "B", "MiB", 0x1p20 }, { "B/s", "GB/s", 1e9 },
    { "B/s", "MB/s", 1e6 }, { "B/s", "kB/s", 1e3 },
};

char *metric_format(double number, const char *unit)
{
    if (!isfinite(number))
        return g_strdup("-");
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_equal(unit, prefixes[i].base) && fabs(number) >= prefixes[i].size) {
            number /= prefixes[i].size;
            unit = prefixes[i].unit;
            break;
        }
    bool is_whole = fabs(number) >= 1000 && fabs(number) < 1e15;
    return g_strdup_printf(is_whole ? "%.0f%s%s" : "%.4g%s%s", number, *unit ? " " : "", unit);
}
