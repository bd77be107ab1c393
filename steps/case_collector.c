#include "steps/case_collector.h"

#include "src/model/case_order.h"
#include "src/model/message.h"
#include "steps/exekall.h"
#include "steps/result_watch.h"

struct CaseCollector {
    const StepRun *run;
    char *dir;
    bool is_wanted;
    const ResultFormat *format; /* NULL: whichever it looks like */
    ResultWatch *watch;         /* NULL: the results are in the output */
};

CaseCollector *case_collector_begin(const StepRun *run, char ***env, GError **error)
{
    const json_t *option = json_object_get(run->step->options, "results");
    const json_t *files = json_object_get(option, "files");
    const char *format = json_get_text_or(option, "format", "none");
    g_autoptr(CaseCollector) collector = g_new(CaseCollector, 1);
    *collector = (CaseCollector){ .run = run, .is_wanted = !g_str_equal(format, "none") };
    if (run->step->step_class->runs_exekall)
        *env = exekall_prepare(*env);
    if (!collector->is_wanted)
        return g_steal_pointer(&collector);
    collector->dir = g_canonicalize_filename(run->site->dir ? run->site->dir : ".", NULL);
    collector->format = result_format_find(format, NULL);
    if (json_array_size(files) &&
        !(collector->watch = result_watch_new(files, collector->dir, *env, error))) {
        g_prefix_error(error, "step '%s': ", run->step->name);
        return NULL;
    }
    return g_steal_pointer(&collector);
}

void case_collector_free(CaseCollector *collector)
{
    if (collector->watch)
        result_watch_free(collector->watch);
    g_free(collector->dir);
    g_free(collector);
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

static bool gather(const CaseCollector *collector, char **env, StepResult *step, Results *results,
                   GError **error)
{
    const StepRun *run = collector->run;
    ResultInput output = { .log = step_result_last_attempt(step)->log, .root = collector->dir };
    if (collector->watch)
        return result_watch_read(collector->watch, collector->format, run->iteration->spool, step,
                                 results, error);
    if (collector->is_wanted)
        return results_read(results, collector->format, &output, error);
    exekall_read(run, env, step, results);
    return true;
}

static bool judge_by_cases(const CaseCollector *collector, char **env, StepResult *step,
                           GError **error)
{
    const Attempt *last = step_result_last_attempt(step);
    g_autoptr(Results) results = results_new();
    if (!gather(collector, env, step, results, error))
        return false;
    name_running_case(collector->run->step, results);
    /* A runner exits non-zero when a case fails; a hang or a fail-on line is something more. */
    bool has_exited = !last->timed_out && last->status > 0 && !step->reason;
    bool is_explained = case_set_verdict(results->cases) == VERDICT_BAD ||
                        (collector->run->step->step_class->runs_exekall &&
                         exekall_status_is_explained(last->status, results));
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

bool case_collector_end(CaseCollector *collector, char **env, StepResult *step, GError **error)
{
    bool runs_exekall = collector->run->step->step_class->runs_exekall;
    /* The last trial counts. */
    g_clear_pointer(&step->cases, case_set_free);
    g_clear_pointer(&step->data, json_decref);
    /* After a lab fault, what the cases say is not about the commit. */
    bool has_say = step->verdict == VERDICT_GOOD || step->verdict == VERDICT_BAD;
    if (has_say && (collector->is_wanted || runs_exekall) &&
        !judge_by_cases(collector, env, step, error))
        return false;
    if (step->is_test && step->verdict == VERDICT_BAD &&
        (!step->cases || step_result_besides_cases(step) == VERDICT_BAD))
        note_message(step);
    if (runs_exekall)
        exekall_archive(collector->run, env, step);
    return true;
}
