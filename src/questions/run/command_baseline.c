#include "src/questions/run/command_baseline.h"

#include "reports/count/gate.h"
#include "reports/count/metric_comparison.h"
#include "src/base/console.h"
#include "src/base/error.h"
#include "src/cli/side.h"
#include "src/model/condition.h"
#include "stats/sequential.h"

#include <inttypes.h>

/* More runs than this add little: what is then unsure is the baseline's own rate. */
enum { FIX_FACTOR = 4, FEWEST_FOR_A_FIX = 100 };

const Option baseline_flags[] = {
    { "baseline", OPTION_TEXT, "REPORT",
      .help = "the commit is bad only if it fails significantly more often than this report, "
              "revision, result file or count",
      .traits = FLAG_KEPT },
    { "expect-fix", OPTION_SWITCH,
      .help = "with --baseline: run until it fails significantly less often, or clearly does not",
      .traits = FLAG_KEPT },
    { "case", OPTION_TEXT, "GLOB", "with --expect-fix: just these cases must be fixed",
      .traits = FLAG_REPEATED | FLAG_KEPT },
    { "alpha", OPTION_ALPHA, "ALPHA",
      .help = "with --baseline: accepted chance of a false alarm (default: 5%)",
      .traits = FLAG_KEPT },
    { 0 },
};

static GPtrArray *test_steps(const Session *session)
{
    GPtrArray *names = g_ptr_array_new();
    for (size_t i = 0; i < session->pipeline->all->len; i++) {
        const Step *step = session->pipeline->all->pdata[i];
        if (step->step_class->kind == STEP_TEST)
            g_ptr_array_add(names, (void *)step->name);
    }
    return names;
}

static Sample *load_counts(const char *text, const GPtrArray *tests, GError **error)
{
    if (tests->len == 1)
        return side_of_counts(text, tests->pdata[0], error);
    return fail_null(error, "counts stand for one test step, but the pipeline has %u", tests->len);
}

/* The run's own iterations are left out of its baseline. */
static Sample *load_results(const Session *session, const char *text, GError **error)
{
    g_autoptr(IdSet) seen = id_set_new();
    g_autoptr(Sample) own = sample_new("", NULL);
    if (session->resumed && !sample_add_report(own, session->resumed, NULL, seen, error))
        return NULL;
    SideRequest request = { &session->filter, seen, json_object_get(session->settings, "steps"),
                            json_object_get(session->options, "metric") };
    return side_load(text, &request, error);
}

/* Better now than after a night of runs. Cases are known only once they have run. */
static bool check_usable(const Sample *baseline, GPtrArray *tests, GError **error)
{
    if (baseline->is_unfinished)
        return fail(error, "%s", baseline->shortfall);
    const char *other = NULL;
    for (size_t i = 0; i < baseline->boards->len; i++) {
        const SampleBoard *board = baseline->boards->pdata[i];
        for (size_t j = 0; j < board->steps->len; j++) {
            const SampleStep *step = board->steps->pdata[j];
            if (!step->whole.counts[OUTCOME_PASSED] && !step->whole.counts[OUTCOME_FAILED])
                continue;
            if (step->cases->len || g_ptr_array_find(tests, step->name, NULL))
                return true;
            other = step->name;
        }
    }
    if (other)
        return fail(error, "%s has results of the step '%s', but of no test step of this pipeline",
                    baseline->name, other);
    return fail(error, "%s has no passes or failures%s", baseline->name,
                baseline->duplicates ? " but those of this run" : "");
}

static bool check_values(const Sample *baseline, const json_t *metrics, GError **error)
{
    const char *why = NULL;
    for (size_t i = 0; baseline->metrics && i < baseline->metrics->series->len; i++) {
        const MetricSeries *series = baseline->metrics->series->pdata[i];
        if (series->points->len)
            return true;
        why = why ? why : series->why;
    }
    return !metrics ||
           fail(error, "%s has no value of '%s'%s%s", baseline->name,
                json_text_value(json_array_get(metrics, 0)), why ? ": " : "", why ? why : "");
}

/* A good commit would otherwise run for ever, or be called good on whatever a --timeout left. */
static void limit_iterations(Session *session, const Sample *baseline)
{
    if (json_get_limit(session->options, "iterations") != UINT64_MAX)
        return;
    bool expects_fix = json_get_bool(session->options, "expect-fix");
    uint64_t most = expects_fix ? MAX(FEWEST_FOR_A_FIX, FIX_FACTOR * baseline->iterations)
                                : baseline->iterations;
    g_autoptr(json_t) count = json_integer((json_int_t)most);
    json_object_set(session->options, "iterations", count);
    json_object_set(json_object_get(session->settings, "options"), "iterations", count);
    if (expects_fix)
        console_notice("running at most %" PRIu64 " iterations; -n changes that", most);
    else
        console_notice("running as many iterations as the baseline has, %" PRIu64
                       "; -n changes that",
                       baseline->iterations);
}

static void warn_of_rare_failures(const Session *session, const Sample *baseline, char **cases)
{
    uint64_t most = json_get_limit(session->options, "iterations");
    double alpha = json_get_number(session->options, "alpha");
    double level = sequential_final_level(alpha > 0 ? alpha : DEFAULT_ALPHA);
    g_autofree char *why =
        most <= UINT32_MAX ? fix_out_of_reach(baseline, cases, most, level) : NULL;
    if (why)
        console_notice("%s, so this run cannot show a fix; raise -n, or name what you fixed with "
                       "--case",
                       why);
}

bool baseline_attach(Session *session, const json_t *given, GError **error)
{
    const char *text = json_get_text(given, "baseline");
    bool has_baseline = text || json_object_get(session->settings, "baseline");
    for (const char *const *flag =
             (const char *[]){ "alpha", "smallest-change", "higher-is-better", NULL };
         *flag; flag++)
        if (!has_baseline && json_object_get(given, *flag))
            return fail(error, "--%s needs --baseline", *flag);
    if (!metric_flags_check(session->options, error))
        return false;
    if (has_baseline && json_get_number(given, "allowed-bad") > 0)
        return fail(error, "--allowed-bad and --baseline are two ways to the verdict; use one");
    if (json_get_bool(session->options, "expect-fix") &&
        (!has_baseline || json_object_get(session->options, "metric")))
        return fail(error, "--expect-fix needs --baseline, and judges failures, not a --metric");
    g_auto(GStrv) cases = json_to_strv(json_object_get(session->options, "case"));
    if (*cases && !json_get_bool(session->options, "expect-fix"))
        return fail(error, "--case needs --expect-fix");
    if (!text)
        return true;
    g_autoptr(GPtrArray) tests = test_steps(session);
    g_autoptr(Sample) baseline =
        side_is_counts(text) ? load_counts(text, tests, error) : load_results(session, text, error);
    const char *condition = json_get_text_or(session->options, "condition", CONDITION_PLAIN);
    if (!baseline || !sample_check_condition(baseline, condition, error) ||
        !check_usable(baseline, tests, error) ||
        !check_values(baseline, json_object_get(session->options, "metric"), error))
        return fail_prefixed(error, "--baseline: ");
    if (json_get_bool(session->options, "expect-fix") && !fix_is_possible(baseline, cases))
        return fail(error, "--expect-fix: nothing%s failed in %s, so no fix could show",
                    *cases ? " that --case matches" : "", baseline->name);
    for (size_t i = 0; i < baseline->notes->len; i++)
        console_notice("%s", (const char *)baseline->notes->pdata[i]);
    if (baseline->shortfall)
        console_notice("%s", baseline->shortfall);
    gate_store(session->settings, baseline);
    if (!json_object_get(given, "iterations"))
        limit_iterations(session, baseline);
    if (json_get_bool(session->options, "expect-fix"))
        warn_of_rare_failures(session, baseline, cases);
    return true;
}
