#include "src/base/process.h"

#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/family.h"
#include "src/base/files.h"
#include "src/base/secrets.h"
#include "src/base/signals.h"

#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { PIPE_READ_SIZE = 1 << 16 };
enum { WATCH_OUTPUT, WATCH_STDERR, WATCH_EXIT, WATCH_SIGNAL, WATCH_END, WATCH_COUNT };

static const double LATE_OUTPUT_GRACE = 0.1; /* for `cmd > >(tee log)` */
static const double FAMILY_POLL = 0.02;
static const double TICK = 0.1;

typedef struct {
    const Process *process;
    Child child;
    struct pollfd watch[WATCH_COUNT];
    Masker maskers[WATCH_STDERR + 1];
    AwakeTimer timer;
    bool was_held_up;
    bool has_exited; /* by itself */
} Running;

static double deadline_after(double seconds)
{
    return seconds > 0 ? monotonic_seconds() + seconds : INFINITY;
}

static size_t read_pipe(Running *run, int which)
{
    char bytes[PIPE_READ_SIZE];
    ssize_t length = read(run->watch[which].fd, bytes, sizeof bytes);
    if (length <= 0) {
        fd_close(&run->watch[which].fd);
        return 0;
    }
    Masker *masker = &run->maskers[which];
    if (masker->receive && which == WATCH_OUTPUT && run->process->child.is_unmasked)
        masker->receive(bytes, length, masker->context);
    else if (masker->receive)
        masker_feed(bytes, length, masker, NULL);
    return length;
}

static int bytes_waiting(const Running *run, int which)
{
    int waiting = 0;
    if (run->watch[which].fd >= 0)
        ioctl(run->watch[which].fd, FIONREAD, &waiting);
    return waiting;
}

/* Waits once for anything watched, and passes on the output that came. */
static void pump(Running *run, double deadline)
{
    double left_ms = CLAMP(ceil((deadline - monotonic_seconds()) * 1000), 0, G_MAXINT);
    for (int i = 0; i < WATCH_COUNT; i++)
        run->watch[i].revents = 0;
    poll(run->watch, WATCH_COUNT, (int)left_ms);
    awake_timer_read(&run->timer);
    for (int i = WATCH_OUTPUT; i <= WATCH_STDERR; i++) {
        /* A pipe may take no more once it is half full, by how the writes fall on its pages. */
        run->was_held_up |= run->timer.was_suspended && bytes_waiting(run, i) >= PIPE_READ_SIZE / 2;
        if (run->watch[i].revents)
            read_pipe(run, i);
    }
}

static void await_exit(Running *run, ProcessResult *result)
{
    const Process *process = run->process;
    double limit = process->timeout > 0 ? process->timeout : INFINITY;
    double next_question = TICK;
    while (!result->interrupted && !result->timed_out) {
        pump(run, monotonic_seconds() + MIN(TICK, limit - run->timer.seconds));
        result->interrupted = run->watch[WATCH_SIGNAL].revents;
        result->was_held_up = run->was_held_up;
        if (run->watch[WATCH_EXIT].revents) {
            run->has_exited = true;
            result->ended_at = monotonic_seconds();
            run->watch[WATCH_EXIT].fd = -1;
        }
        if (process->end_fd ? run->watch[WATCH_END].revents : run->has_exited)
            return;
        result->timed_out = run->timer.seconds >= limit;
        if (process->is_stuck && run->timer.seconds >= next_question) {
            result->timed_out |= process->is_stuck(process->context);
            next_question = run->timer.seconds + TICK / 2;
        }
    }
}

static void terminate_family(Running *run)
{
    double deadline = deadline_after(run->process->kill_timeout);
    run->watch[WATCH_EXIT].fd = -1;
    run->watch[WATCH_SIGNAL].fd = signals_fd(INTERRUPT_SECOND);
    run->watch[WATCH_SIGNAL].revents = 0;
    family_signal(run->child.pid, SIGTERM);
    unsigned living = family_signal(run->child.pid, SIGCONT);
    while (living && monotonic_seconds() < deadline && !run->watch[WATCH_SIGNAL].revents) {
        double next_count = monotonic_seconds() + FAMILY_POLL;
        while (monotonic_seconds() < next_count && !run->watch[WATCH_SIGNAL].revents)
            pump(run, next_count);
        living = family_signal(run->child.pid, 0);
    }
    if (living)
        family_signal(run->child.pid, SIGKILL);
}

/* Closing a pipe that a daemon still holds would kill the daemon at its next write. */
static void *discard_until_closed(void *pipe_fd)
{
    char bytes[4096];
    while (read(GPOINTER_TO_INT(pipe_fd), bytes, sizeof bytes) > 0)
        continue;
    close(GPOINTER_TO_INT(pipe_fd));
    return NULL;
}

static void read_buffered(Running *run, int which)
{
    int buffered = bytes_waiting(run, which);
    while (buffered > 0 && run->watch[which].fd >= 0)
        buffered -= (int)read_pipe(run, which);
}

static void collect_last_output(Running *run)
{
    run->watch[WATCH_EXIT].fd = run->watch[WATCH_SIGNAL].fd = -1;
    read_buffered(run, WATCH_OUTPUT);
    read_buffered(run, WATCH_STDERR);
    double deadline = monotonic_seconds() + LATE_OUTPUT_GRACE;
    while ((run->watch[WATCH_OUTPUT].fd >= 0 || run->watch[WATCH_STDERR].fd >= 0) &&
           monotonic_seconds() < deadline)
        pump(run, deadline);
    for (int i = WATCH_OUTPUT; i <= WATCH_STDERR; i++)
        if (run->watch[i].fd >= 0)
            g_thread_unref(
                g_thread_new("discard", discard_until_closed, GINT_TO_POINTER(run->watch[i].fd)));
}

static bool start(Running *run, GError **error)
{
    const Process *process = run->process;
    int out[2] = { -1, -1 };
    int err[2] = { -1, -1 };
    bool started = pipe2(out, O_CLOEXEC) == 0 && (!process->on_stderr || !pipe2(err, O_CLOEXEC));
    if (started) {
        int fds[] = { process->child.terminal ? STDIN_FILENO : -1, out[1],
                      process->on_stderr ? err[1] : out[1] };
        started = child_start(&run->child, &process->child, fds, error);
    } else {
        error_set_errno(error, "cannot make a pipe");
    }
    fd_close(&out[1]);
    fd_close(&err[1]);
    if (!started) {
        fd_close(&out[0]);
        fd_close(&err[0]);
        return false;
    }
    int interrupt = signals_fd(process->is_teardown ? INTERRUPT_SECOND : INTERRUPT_FIRST);
    int watched[WATCH_COUNT] = { out[0], err[0], run->child.pidfd, interrupt,
                                 process->end_fd ? *process->end_fd : -1 };
    for (int i = 0; i < WATCH_COUNT; i++)
        run->watch[i] = (struct pollfd){ .fd = watched[i], .events = POLLIN };
    return true;
}

bool process_run(const Process *process, ProcessResult *result, GError **error)
{
    Running run = { .process = process,
                    .maskers = {
                        { process->on_output, process->context, .spool = process->spool },
                        { process->on_stderr, process->context, .spool = process->spool } } };
    *result = (ProcessResult){ 0 };
    double began = monotonic_seconds();
    awake_timer_read(&run.timer); /* we may be suspended as soon as the child runs */
    if (!start(&run, error))
        return false;
    if (process->on_child)
        process->on_child(run.child.pid, process->context);
    await_exit(&run, result);
    result->seconds = monotonic_seconds() - began;
    if (!run.has_exited)
        result->ended_at = began + result->seconds;
    if (process->on_child)
        process->on_child(0, process->context);
    run.watch[WATCH_END].fd = -1;
    if (result->timed_out || result->interrupted || process->end_fd)
        terminate_family(&run);
    result->status = child_wait(&run.child);
    result->cpu_seconds = run.child.cpu_seconds;
    result->peak_bytes = run.child.peak_bytes;
    if (process->end_fd && !run.has_exited && !result->timed_out)
        result->status = 0;
    collect_last_output(&run);
    masker_finish(&run.maskers[WATCH_OUTPUT]);
    masker_finish(&run.maskers[WATCH_STDERR]);
    /* A shutdown signals the child and us together, and the child may be the first to die. */
    if (signals_caught() && !process->is_teardown)
        result->interrupted = true;
    return true;
}

static void capture_output(const char *bytes, size_t length, void *streams)
{
    g_string_append_len(((GString **)streams)[0], bytes, length);
}

static void capture_stderr(const char *bytes, size_t length, void *streams)
{
    g_string_append_len(((GString **)streams)[1], bytes, length);
}

char *process_capture(const ChildSpec *child, size_t *length, GError **error)
{
    g_autoptr(GString) output = g_string_new(NULL);
    g_autoptr(GString) diagnostics = g_string_new(NULL);
    GString *streams[] = { output, diagnostics };
    Process process = { .child = *child,
                        .kill_timeout = 3,
                        .is_teardown = true,
                        .on_output = capture_output,
                        .on_stderr = capture_stderr,
                        .context = streams };
    ProcessResult result;
    if (!process_run(&process, &result, error))
        return NULL;
    if (result.status != 0 || result.interrupted) {
        g_autofree char *command = g_strjoinv(" ", (char **)child->argv);
        return fail_null(error, "`%s` failed with status %d: %s", command, result.status,
                         g_strstrip(diagnostics->str));
    }
    if (length)
        *length = output->len;
    return g_string_free(g_steal_pointer(&output), false);
}

bool process_succeeds(const ChildSpec *child, GError **error)
{
    g_autofree char *output = process_capture(child, NULL, error);
    return output;
}

bool pack_folder(const char *folder, const char *archive, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(folder);
    g_autofree char *name = g_path_get_basename(folder);
    const char *argv[] = {
        "tar", "--force-local", "-czf", archive, "-C", parent, "--", name, NULL
    };
    bool packed = process_succeeds(&(ChildSpec){ .argv = argv }, error);
    if (!packed)
        unlink(archive);
    return packed;
}
