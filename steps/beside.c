#include "steps/beside.h"

#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/files.h"

#include <sys/eventfd.h>

struct Beside {
    StepRun run;
    Site site;
    Iteration *host, *scratch; /* a spool takes one writer */
    StepResult *result;        /* the scratch iteration owns it */
    Fd end_fd;
    GThread *thread;
    RunEnd end;
    GError *error;
};

static void drop_output(G_GNUC_UNUSED const char *bytes, G_GNUC_UNUSED size_t length,
                        G_GNUC_UNUSED void *context)
{
}

static void drop_event(G_GNUC_UNUSED const char *text, G_GNUC_UNUSED void *context)
{
}

static void *run_beside(void *data)
{
    Beside *beside = data;
    int64_t start = g_get_monotonic_time();
    beside->end = step_command_run(&beside->run, beside->result, &beside->error);
    beside->result->seconds = seconds_since(start);
    return NULL;
}

Beside *beside_start(const StepRun *command, bool until_ended, GError **error)
{
    Fd end_fd = until_ended ? eventfd(0, EFD_CLOEXEC) : -1;
    if (until_ended && end_fd < 0) {
        error_set_errno(error, "cannot start step '%s'", command->step->name);
        return NULL;
    }
    const Step *step = command->step;
    Beside *beside = g_new(Beside, 1);
    *beside = (Beside){ *command,
                        *command->site,
                        command->iteration,
                        iteration_new(),
                        step_result_new(step->name, step->cat, step->step_class->name),
                        .end_fd = end_fd };
    g_ptr_array_add(beside->scratch->steps, beside->result);
    beside->site.on_output = drop_output;
    beside->site.on_event = drop_event;
    beside->run.site = &beside->site;
    beside->run.iteration = beside->scratch;
    beside->run.end_fd = until_ended ? &beside->end_fd : NULL;
    beside->thread = g_thread_new("beside", run_beside, beside);
    return beside;
}

static bool move_logs(StepResult *result, Spool *spool, GError **error)
{
    bool ok = true;
    for (size_t i = 0; ok && i < result->attempts->len; i++) {
        Log *log = &g_array_index(result->attempts, Attempt, i).log;
        ok = log_copy(*log, spool, log, error);
    }
    for (size_t i = 0; ok && i < result->attachments->len; i++) {
        Log *log = &g_array_index(result->attachments, Attachment, i).log;
        ok = log_copy(*log, spool, log, error);
    }
    return ok;
}

/* A failure stands whatever the other copies did. */
static bool is_worse(Verdict verdict, Verdict than)
{
    return than != VERDICT_BAD && (verdict == VERDICT_BAD || verdict > than);
}

static bool take_result(Beside *beside, StepResult *result, GError **error)
{
    StepResult *own = beside->result;
    if (!move_logs(own, beside->host->spool, error))
        return false;
    StepResult replaced = *result;
    *result = *own;
    *own = replaced;
    if (beside->run.end_fd && !result->data) /* which tests were not reached after it */
        result->data = g_steal_pointer(&own->data);
    return true;
}

RunEnd beside_finish(Beside *beside, StepResult *result, GError **error)
{
    if (beside->run.end_fd)
        eventfd_write(beside->end_fd, 1);
    g_thread_join(beside->thread);
    RunEnd end = beside->end;
    bool replaces = beside->run.end_fd || is_worse(beside->result->verdict, result->verdict);
    if (end == RUN_FINISHED && replaces && !take_result(beside, result, &beside->error))
        end = RUN_FAILED;
    if (beside->error)
        g_propagate_error(error, beside->error);
    fd_close(&beside->end_fd);
    iteration_free(beside->scratch);
    g_free(beside);
    return end;
}
