#include "src/lab/slurm_job.h"

#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/lines.h"
#include "src/base/secrets.h"
#include "src/base/signals.h"
#include "src/lab/slurm_wire.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

enum { LINE_LIMIT = 1 << 20, QUEUE_POLL_MS = 200, END_WAIT_MS = 15000, RESEND_TERM_MS = 1000 };

struct SlurmJob {
    Child srun;
    int input;
    int streams[2]; /* srun's output and its diagnostics */
    Lines lines[2];
    char *place;
    char *complaint;
    bool is_cancelled; /* nothing that the agent still says is wanted */
    /* During a wait. */
    const Site *site;
    Masker output;
    bool has_answered;
    char *failure;
};

static bool take_diagnostic(const char *line, size_t length, void *context,
                            G_GNUC_UNUSED GError **error)
{
    SlurmJob *job = context;
    if (!length)
        return true;
    g_free(job->complaint);
    job->complaint = g_strndup(line, length);
    if (!signals_caught())
        console_say(CONSOLE_PROGRESS, "%s", job->complaint);
    return true;
}

static bool take_line(const char *line, size_t length, void *context, GError **error)
{
    SlurmJob *job = context;
    if (job->is_cancelled)
        return true;
    /* A prolog's output, or the labels of --label, may stand before it. */
    const char *mark = memmem(line, length, WIRE_MARK, strlen(WIRE_MARK));
    const char *letter = mark ? mark + strlen(WIRE_MARK) : line + length;
    if (letter == line + length)
        return take_diagnostic(line, length, job, error);
    g_autofree char *encoded = g_strndup(letter + 1, line + length - letter - 1);
    gsize size;
    g_autofree char *bytes = (char *)g_base64_decode(encoded, &size);
    g_autofree char *text = g_strndup(size ? bytes : "", size);
    if (*letter != WIRE_OUTPUT)
        masker_finish(&job->output);
    if (*letter == WIRE_OUTPUT)
        masker_feed(bytes, size, &job->output, NULL);
    else if (*letter == WIRE_EVENT)
        job->site->on_event(text, job->site->context);
    else if (*letter == WIRE_READY && !job->place)
        job->place = g_steal_pointer(&text);
    else if (*letter == WIRE_FAILED && !job->failure)
        job->failure = g_steal_pointer(&text);
    job->has_answered |= *letter != WIRE_OUTPUT && *letter != WIRE_EVENT;
    return true;
}

SlurmJob *slurm_job_submit(char **argv, char **env, GError **error)
{
    int pipes[3][2] = { { -1, -1 }, { -1, -1 }, { -1, -1 } };
    bool ok = true;
    for (int i = 0; i < 3 && ok; i++)
        ok = pipe2(pipes[i], O_CLOEXEC) == 0 || fail_errno(error, "cannot make a pipe");
    SlurmJob *job = g_new(SlurmJob, 1);
    *job = (SlurmJob){ .input = pipes[0][1],
                       .streams = { pipes[1][0], pipes[2][0] },
                       .lines = { lines_start(LINE_LIMIT, take_line, job),
                                  lines_start(LINE_LIMIT, take_diagnostic, job) } };
    int its_ends[] = { pipes[0][0], pipes[1][1], pipes[2][1] };
    ChildSpec spec = { .argv = (const char *const *)argv, .env = (const char *const *)env };
    ok = ok && child_start(&job->srun, &spec, its_ends, error);
    for (int i = 0; i < 3; i++)
        fd_close(&its_ends[i]);
    if (ok)
        return job;
    job->srun.pid = 0;
    slurm_job_free(job);
    return NULL;
}

/* Waits once. False when srun has ended and all that it printed is read. */
static bool pump(SlurmJob *job, int signal_fd, int timeout_ms)
{
    struct pollfd watched[] = { { .fd = job->streams[0], .events = POLLIN },
                                { .fd = job->streams[1], .events = POLLIN },
                                { .fd = job->srun.pidfd, .events = POLLIN },
                                { .fd = signal_fd, .events = POLLIN } };
    poll(watched, G_N_ELEMENTS(watched), timeout_ms);
    for (int i = 0; i < 2; i++) {
        char bytes[1 << 16];
        ssize_t length = watched[i].revents ? read(job->streams[i], bytes, sizeof bytes) : -1;
        if (length > 0)
            lines_feed(bytes, length, &job->lines[i], NULL);
        else if (watched[i].revents)
            fd_close(&job->streams[i]);
    }
    return watched[0].revents || watched[1].revents || !watched[2].revents;
}

/* On TERM, srun gives up its place in the queue, or has Slurm kill the job. */
void slurm_job_cancel(SlurmJob *job)
{
    slurm_job_release(job);
    job->is_cancelled = true;
    int64_t deadline = g_get_monotonic_time() + END_WAIT_MS * 1000LL;
    int64_t resend_at = 0;
    do {
        if (g_get_monotonic_time() < resend_at)
            continue;
        kill(job->srun.pid, SIGTERM);
        resend_at = g_get_monotonic_time() + RESEND_TERM_MS * 1000LL;
    } while (pump(job, -1, RESEND_TERM_MS) && g_get_monotonic_time() < deadline);
}

/* A running agent first gets to run its teardown steps, unless the user insists. */
static void wind_down(SlurmJob *job)
{
    slurm_job_release(job);
    while (job->place && !fd_is_ready(signals_fd(INTERRUPT_SECOND), 0))
        if (!pump(job, signals_fd(INTERRUPT_SECOND), -1))
            return;
    slurm_job_cancel(job);
}

JobState slurm_job_await(SlurmJob *job, const Site *site, GError **error)
{
    job->site = site;
    job->output = (Masker){ site->on_output, .context = site->context };
    job->has_answered = false;
    while (!job->has_answered && !signals_caught() && !site_is_called_off(site) &&
           pump(job, signals_fd(INTERRUPT_FIRST), QUEUE_POLL_MS))
        if (!job->place)
            return JOB_QUEUED;
    if (!job->has_answered && (signals_caught() || site_is_called_off(site)))
        wind_down(job);
    masker_finish(&job->output);
    if (!job->failure)
        return job->has_answered ? JOB_OK : JOB_LOST;
    error_set(error, "Slurm %s: %s", job->place, job->failure);
    return JOB_FAILED;
}

void slurm_job_send(SlurmJob *job, const char *line)
{
    write_all(job->input, line, strlen(line));
}

const char *slurm_job_place(const SlurmJob *job)
{
    return job->place;
}

const char *slurm_job_complaint(const SlurmJob *job)
{
    return job->complaint ? job->complaint : "srun ended";
}

void slurm_job_release(SlurmJob *job)
{
    fd_close(&job->input);
}

bool slurm_job_is_released(const SlurmJob *job)
{
    return job->input < 0;
}

void slurm_job_free(SlurmJob *job)
{
    if (!job)
        return;
    slurm_job_release(job);
    if (job->srun.pid) {
        if (!fd_is_ready(job->srun.pidfd, END_WAIT_MS))
            slurm_job_cancel(job);
        child_kill(&job->srun);
    }
    for (int i = 0; i < 2; i++) {
        fd_close(&job->streams[i]);
        lines_clear(&job->lines[i]);
    }
    g_free(job->place);
    g_free(job->complaint);
    g_free(job->failure);
    g_free(job);
}
