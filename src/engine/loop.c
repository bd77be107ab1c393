#include "src/engine/loop.h"

#include "src/base/clock.h"
#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/signals.h"
#include "src/base/text.h"
#include "src/lab/board_locks.h"
#include "src/lab/uploader.h"
#include "src/monitor/watch.h"

#include <inttypes.h>

enum { TICK_US = 200000, WORKER_LIMIT = 1024 };

typedef struct {
    Session *session;
    const Driver *driver;
    GPtrArray *workers;
    GAsyncQueue *finished;
    BoardLocks *boards;
    const char *origin;
    int64_t start;
    unsigned busy, retired;
    bool stopping; /* start nothing more */
    bool paused;
    bool has_boards;
    LoopEnd end;
    GError *error; /* the first */
} Loop;

unsigned loop_worker_count(const Session *session)
{
    size_t targets = json_array_size(session_targets(session));
    uint64_t jobs = json_get_limit(session->options, "jobs");
    if (targets)
        return MIN(jobs, targets); /* a board runs one iteration at a time */
    return jobs == UINT64_MAX ? 1 : jobs;
}

unsigned loop_worker_slots(const Session *session)
{
    return MAX(json_array_size(session_targets(session)), loop_worker_count(session));
}

static void stop(Loop *loop, LoopEnd end)
{
    loop->stopping = true;
    loop->end = MAX(loop->end, end);
}

static void stop_failed(Loop *loop, GError *error)
{
    stop(loop, LOOP_FAILED);
    g_propagate_error(loop->error ? NULL : &loop->error, error);
}

static void check_limits(Loop *loop)
{
    double timeout = json_get_number(loop->session->options, "timeout");
    if (signals_caught())
        stop(loop, LOOP_INTERRUPTED);
    else if (loop->retired == loop->workers->len)
        stop(loop, LOOP_ABORTED);
    else if (!loop->stopping && timeout > 0 && seconds_since(loop->start) >= timeout)
        stop(loop, LOOP_TIMED_OUT);
}

/* A stop ends the loop as its time limit would. */
static void take_orders(Loop *loop)
{
    WatchOrder order = watch_order(loop->session->watch, loop->busy);
    if (order == ORDER_STOP && !loop->stopping) {
        console_notice("stopping, as `monitor` asked");
        stop(loop, LOOP_TIMED_OUT);
    }
    loop->paused = order == ORDER_PAUSE && !loop->stopping;
}

static void tend_helpers(const Loop *loop)
{
    const Helpers *helpers = &loop->driver->helpers;
    bool is_held = loop->stopping || loop->paused || !loop->has_boards;
    if (helpers->self)
        helpers->tend(helpers->self, loop->end != LOOP_DONE ? PACE_CUT_SHORT
                                     : is_held              ? PACE_HELD
                                                            : PACE_FULL);
}

static void tend_lab(Loop *loop)
{
    bool is_cut_short = loop->end != LOOP_DONE;
    bool needs_no_one = loop->paused || is_cut_short || !loop->busy;
    for (size_t i = 0; i < loop->workers->len; i++) {
        Worker *worker = loop->workers->pdata[i];
        if (!worker->busy)
            slurm_worker_rest(worker->slurm, worker->retired || needs_no_one);
        else if (is_cut_short)
            slurm_worker_withdraw(worker->slurm);
    }
    GError *error = NULL;
    if (!uploader_collect(loop->session->uploader, loop->session->journal, &error))
        stop_failed(loop, error);
}

static char *driver_status(const Loop *loop)
{
    if (board_locks_obstacle(loop->boards))
        return g_strdup(board_locks_obstacle(loop->boards));
    return loop->driver->status ? loop->driver->status(loop->driver->self) : g_strdup("");
}

static void take_boards(Loop *loop)
{
    if (loop->has_boards || loop->paused || loop->stopping)
        return;
    GError *error = NULL;
    loop->has_boards = board_locks_try(loop->boards, &error);
    if (error)
        stop_failed(loop, error);
    g_autofree char *status = driver_status(loop);
    watch_set_status(loop->session->watch, status);
}

static void retire(Loop *loop, Worker *worker)
{
    worker->retired = true;
    loop->retired++;
    if (worker->target)
        watch_retired(loop->session->watch, worker->target);
    else /* workers with no board of their own share whatever broke */
        stop(loop, LOOP_ABORTED);
}

static void dispatch(Loop *loop)
{
    unsigned most = loop->paused || !loop->has_boards ? 0 : loop_worker_count(loop->session);
    for (size_t i = 0; i < loop->workers->len && !loop->stopping && loop->busy < most; i++) {
        Worker *worker = loop->workers->pdata[i];
        if (worker->busy || worker->retired)
            continue;
        Trial trial = { 0 };
        Next next = loop->driver->next(loop->driver->self, worker, &trial);
        if (next == NEXT_DONE)
            stop(loop, LOOP_DONE);
        if (next == NEXT_RETIRE)
            retire(loop, worker);
        if (next != NEXT_TRIAL)
            continue;
        worker_start(worker, trial, trial.number ? trial.number : ++loop->session->last_number,
                     loop->origin);
        loop->busy++;
    }
}

static void tell_progress(const Loop *loop, const Iteration *iteration)
{
    g_autofree char *status = driver_status(loop);
    g_autofree char *took = format_duration(iteration->seconds);
    Verdict verdict = iteration_verdict(iteration, NULL);
    /* A live line already shows the counts, so there only the echo adds a line for each. */
    console_say(console_is_live() ? CONSOLE_ECHO : CONSOLE_PROGRESS,
                "iteration %" PRIu64 "%s%s: %s in %s; %s", iteration->number,
                iteration->target ? " on " : "", iteration->target ? iteration->target : "",
                verdict == VERDICT_NA ? "no verdict" : verdict_name(verdict), took, status);
    watch_iteration(loop->session->watch, iteration, status);
}

static void handle_abort(Loop *loop, Worker *worker)
{
    const Driver *driver = loop->driver;
    worker_forget_setup(worker);
    if (driver->survives_abort && driver->survives_abort(driver->self, worker))
        return;
    if (worker->target)
        console_notice("board %s aborted and is retired", worker->target);
    retire(loop, worker);
}

static void collect(Loop *loop, Worker *worker)
{
    const Driver *driver = loop->driver;
    GError *error = NULL;
    g_autoptr(Iteration) iteration = worker_take(worker, &error);
    loop->busy--;
    if (iteration &&
        (!driver->annotate || driver->annotate(driver->self, worker, iteration, &error)) &&
        journal_append(loop->session->journal, iteration, &error)) {
        driver->record(driver->self, iteration);
        uploader_add(loop->session->uploader, iteration);
        tell_progress(loop, iteration);
        if (iteration_verdict(iteration, NULL) == VERDICT_ABORT)
            handle_abort(loop, worker);
        else if (iteration_yielded(iteration))
            stop(loop, LOOP_YIELDED);
    } else if (error) {
        stop_failed(loop, error);
    }
}

/* It starts with the first build that a worker waits for, since a long line loses its end. */
static char *live_status(const Loop *loop)
{
    g_autofree char *status = driver_status(loop);
    for (size_t i = 0; i < loop->workers->len; i++) {
        g_autofree char *wait = worker_describe_wait(loop->workers->pdata[i]);
        if (wait)
            return g_strconcat(wait, *status ? "; " : "", status, NULL);
    }
    return g_steal_pointer(&status);
}

static void show_live(const Loop *loop, int64_t *shown_at)
{
    if (!console_is_live() || g_get_monotonic_time() - *shown_at < TICK_US / 2)
        return;
    g_autofree char *status = signals_caught()
                                  ? g_strdup("stopping; interrupt again to cut teardown short")
                                  : live_status(loop);
    console_live(status);
    *shown_at = g_get_monotonic_time();
}

static const char *const endings[] = {
    [LOOP_DONE] = "finished",   [LOOP_TIMED_OUT] = "timed out",     [LOOP_YIELDED] = "yielded",
    [LOOP_ABORTED] = "aborted", [LOOP_INTERRUPTED] = "interrupted", [LOOP_FAILED] = "failed",
};

LoopEnd loop_run(Session *session, const Driver *driver, GError **error)
{
    if (loop_worker_count(session) > WORKER_LIMIT) {
        error_set(error, "--jobs: more than the limit of %d", WORKER_LIMIT);
        return LOOP_FAILED;
    }
    g_autoptr(BoardLocks) boards = board_locks_new(session_targets(session), error);
    if (!boards)
        return LOOP_FAILED;
    g_autoptr(GAsyncQueue) finished = g_async_queue_new();
    g_autoptr(GPtrArray) workers = g_ptr_array_new_with_free_func((GDestroyNotify)worker_free);
    Loop loop = { session,
                  driver,
                  workers,
                  finished,
                  boards,
                  iteration_new_origin(),
                  .start = driver->began ? driver->began : g_get_monotonic_time(),
                  .stopping = driver->is_finished };
    for (unsigned i = 0; i < loop_worker_slots(session); i++)
        g_ptr_array_add(workers,
                        worker_new(session, driver, i, loop_worker_count(session) <= 1, finished));
    g_autofree char *status = driver_status(&loop);
    session_start_watch(session, status);
    const Helpers *helpers = &driver->helpers;
    if (helpers->self)
        helpers->start(helpers->self, finished);
    for (int64_t shown_at = 0;;) {
        check_limits(&loop);
        take_orders(&loop);
        take_boards(&loop);
        tend_helpers(&loop);
        dispatch(&loop);
        tend_helpers(&loop);
        tend_lab(&loop);
        if (!loop.busy && !loop.paused && (loop.has_boards || loop.stopping))
            break;
        show_live(&loop, &shown_at);
        Worker *worker = g_async_queue_timeout_pop(finished, TICK_US);
        if (worker && worker->driver == driver)
            collect(&loop, worker);
        else if (worker)
            helpers->collect(helpers->self, worker);
    }
    if (helpers->self)
        helpers->stop(helpers->self);
    console_live(NULL);
    watch_set_ending(session->watch, endings[loop.end]);
    if (loop.error)
        g_propagate_error(error, loop.error);
    return loop.end;
}
