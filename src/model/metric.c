#include "src/model/metric.h"

#include "src/base/error.h"

#include <math.h>

const Option metric_flags[] = {
    { "metric", OPTION_TEXT, "NAME",
      "judge a measurement, not failures: time, cpu, memory, or one that a step gives",
      .traits = FLAG_REPEATED | FLAG_KEPT },
    { "higher-is-better", OPTION_SWITCH, .help = "a fall of the metric is the regression",
      .traits = FLAG_KEPT },
    { 0 },
};

const Option measure_flags[] = {
    { "measure", OPTION_TEXT, "NAME=REGEX",
      "measure the regex's group, on the last line of a test's log that matches",
      .traits = FLAG_REPEATED },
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
    return (MetricValue){ status, NAN, "", why };
}

/* Result files have no time of their own, so there `time` means that of their only benchmark. */
static const Measurement *only_of_kind(const StepResult *step, const char *kind)
{
    const Measurement *only = NULL;
    for (size_t i = 0; !step->attempts->len && i < measurements_size(step->measurements); i++) {
        const Measurement *item = measurement_at(step->measurements, i);
        if (!g_str_has_prefix(item->name, kind) || item->name[strlen(kind)] != ':')
            continue;
        if (only)
            return NULL;
        only = item;
    }
    return only;
}

/* Adds to `found`, under the step's name, what it has of that name. */
static void look_in_step(const StepResult *step, const char *name, bool is_named,
                         Measurements **found)
{
    UsageKind kind = usage_kind(name);
    Measurement item = { 0 };
    if (kind < USAGE_KINDS && only_of_kind(step, name)) {
        item = *only_of_kind(step, name);
    } else if (kind < USAGE_KINDS && (is_named || step->is_test)) {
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
    if (step->outcome != OUTCOME_PASSED)
        item.missing = "its step did not pass";
    item.name = step->name;
    measurements_append(found, &item, 1);
}

static Measurements *look_in_steps(const GPtrArray *steps, const char *name)
{
    Measurements *found = NULL;
    for (size_t i = 0; i < steps->len; i++)
        look_in_step(steps->pdata[i], name, false, &found);
    const char *dot = found ? NULL : strchr(name, '.');
    if (!dot)
        return found;
    for (size_t i = 0; i < steps->len; i++) {
        const StepResult *step = steps->pdata[i];
        if (g_str_has_prefix(name, step->name) && name + strlen(step->name) == dot)
            look_in_step(step, dot + 1, true, &found);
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
        value = (MetricValue){ METRIC_OK, number, item->unit, NULL };
    }
    return value;
}

MetricValue iteration_metric(const Iteration *iteration, const StepFilter *filter, const char *name)
{
    Verdict verdict = iteration_verdict(iteration, filter);
    if (verdict == VERDICT_BAD)
        return no_value(METRIC_FAILED, "the run failed");
    if (verdict > VERDICT_GOOD)
        return no_value(METRIC_UNTESTED, "the run was untestable or aborted");
    g_autoptr(GPtrArray) steps = iteration_steps(iteration, filter);
    g_autoptr(GArray) by_step = look_in_steps(steps, name);
    if (!by_step && verdict == VERDICT_NA)
        return no_value(METRIC_UNTESTED, "no test ran");
    measurements_merge_repeats(by_step);
    MetricValue value = join_steps(by_step, usage_kind(name));
    return value.status != METRIC_OK || isfinite(value.number)
               ? value
               : no_value(METRIC_MISSING, "it was not recorded");
}

static const struct {
    const char *base, *unit;
    double size;
} prefixes[] = {
    { "s", "s", 1 },        { "s", "ms", 1e-3 },    { "s", "us", 1e-6 },
    { "s", "ns", 1e-9 },    { "B", "GiB", 0x1p30 }, { "B", "MiB", 0x1p20 },
    { "B/s", "GB/s", 1e9 }, { "B/s", "MB/s", 1e6 }, { "B/s", "kB/s", 1e3 },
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
