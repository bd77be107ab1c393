#include "steps/case_collector.h"

#include "src/base/error.h"
#include "src/model/case_order.h"
#include "src/model/message.h"
#include "steps/cached_tests.h"
#include "steps/exekall.h"
#include "steps/pytest_reruns.h"

static const char *format_name(const Step *step)
{
    return json_get_text_or(json_object_get(step->options, "results"), "format", "none");
}

static bool wants_results(const Step *step)
{
    return !g_str_equal(format_name(step), "none");
}

bool case_collector_begin(const StepRun *run, char ***env, ResultWatch **watch, GError **error)
{
    const json_t *files = json_object_get(json_object_get(run->step->options, "results"), "files");
    if (run->step->step_class->kind == STEP_TEST)
        *env = cached_tests_prevent(*env);
    if (run->step->step_class->runs_exekall)
        *env = exekall_prepare(*env);
    if (!wants_results(run->step) || !json_array_size(files))
        return true;
    *watch = result_watch_new(files, run->site->dir, *env, error);
    return *watch || fail_prefixed(error, "step '%s': ", run->step->name);
}

/* Workers share what they have learnt of each step's order of cases. */
static void name_running_case(const Step *step, Results *results)
{
    static GMutex lock;
    static GData *orders;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    if (!g_datalist_get_data(&orders, step->name))
        g_datalist_set_data(&orders, step->name, g_ptr_array_new());
    case_order_apply(g_datalist_get_data(&orders, step->name), &results->cases);
}

static bool gather(const StepRun *run, const ResultWatch *watch, char **env, StepResult *step,
                   Results *results, GError **error)
{
    if (!wants_results(run->step)) {
        exekall_read(run, env, step, results);
        return true;
    }
    const ResultFormat *format = result_format_find(format_name(run->step), NULL); /* NULL: auto */
    if (watch)
        return result_watch_read(watch, format, run->iteration->spool, step, results, error);
    g_autofree char *dir = g_canonicalize_filename(run->site->dir ? run->site->dir : ".", NULL);
    ResultInput output = { .log = step_result_last_attempt(step)->log, .root = dir };
    return results_read(results, format, &output, error);
}

static bool judge_by_cases(const StepRun *run, const ResultWatch *watch, char **env,
                           StepResult *step, GError **error)
{
    const Attempt *last = step_result_last_attempt(step);
    g_autoptr(Results) results = results_new();
    results->wants_case_times = json_get_bool(run->step->options, "case-times");
    if (!gather(run, watch, env, step, results, error))
        return false;
    name_running_case(run->step, results);
    /* A runner exits non-zero when a case fails; a hang or a fail-on line is something more. */
    bool has_exited = !last->timed_out && last->status > 0 && !step->reason;
    bool is_explained =
        case_set_verdict(results->cases) == VERDICT_BAD ||
        (run->step->step_class->runs_exekall && exekall_status_is_explained(last->status, results));
    pytest_reruns_add(results, last->log);
    step_take_results(step, results, has_exited && is_explained);
    return true;
}

static void note_message(StepResult *step)
{
    g_autofree char *line = message_from_log(step_result_last_attempt(step)->log);
    g_autofree char *masked = line ? message_mask(line) : NULL;
    if (masked && *masked)
        step_result_set_data(step, "message", json_text(masked));
}

/* Nothing tells which of the cases did run, so none counts. */
static void discount_if_cached(StepResult *step)
{
    const char *reason = cached_tests_find(step_result_last_attempt(step)->log);
    if (!reason)
        return;
    step_result_set_verdict(step, VERDICT_UNTESTABLE);
    g_clear_pointer(&step->cases, case_set_free);
    g_free(step->reason);
    step->reason = g_strdup(reason);
}

bool case_collector_end(const StepRun *run, const ResultWatch *watch, char **env, StepResult *step,
                        GError **error)
{
    bool runs_exekall = run->step->step_class->runs_exekall;
    /* The last trial counts. */
    g_clear_pointer(&step->cases, case_set_free);
    g_clear_pointer(&step->data, json_decref);
    /* After a lab fault, what the cases say is not about the commit. */
    bool has_say = step->verdict == VERDICT_GOOD || step->verdict == VERDICT_BAD;
    if (has_say && (wants_results(run->step) || runs_exekall) &&
        !judge_by_cases(run, watch, env, step, error))
        return false;
    if (step->is_test && step->verdict == VERDICT_GOOD)
        discount_if_cached(step);
    if (step->is_test && step->verdict == VERDICT_BAD &&
        (!step->cases || step_result_besides_cases(step) == VERDICT_BAD))
        note_message(step);
    if (runs_exekall)
        exekall_archive(run, env, step);
    return true;
}
