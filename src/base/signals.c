#include "src/base/signals.h"

#include <errno.h>
#include <glib.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/eventfd.h>
#include <time.h>

/* timeout(1) and service managers signal both the process and its group: that is one request. */
enum { SAME_REQUEST_MS = 300 };

static atomic_int first_signal;
static atomic_llong first_at_ms;
static int level_fds[] = { -1, -1 };

static void note_signal(int number)
{
    int saved_errno = errno;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    long long now_ms = now.tv_sec * 1000LL + now.tv_nsec / 1000000;
    if (!first_signal) {
        first_at_ms = now_ms;
        first_signal = number;
    }
    bool insists = now_ms - first_at_ms > SAME_REQUEST_MS;
    eventfd_write(level_fds[insists ? INTERRUPT_SECOND : INTERRUPT_FIRST], 1);
    errno = saved_errno;
}

void signals_install(void)
{
    if (level_fds[0] >= 0)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(level_fds); i++)
        level_fds[i] = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

    struct sigaction action = { .sa_handler = note_signal, .sa_flags = SA_RESTART };
    struct sigaction hangup;
    sigfillset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGQUIT, &action, NULL);
    sigaction(SIGHUP, NULL, &hangup);
    if (hangup.sa_handler != SIG_IGN) /* nohup */
        sigaction(SIGHUP, &action, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

int signals_caught(void)
{
    return first_signal;
}

int signals_fd(InterruptLevel level)
{
    return level_fds[level];
}

void signals_allow_clean_up(void)
{
    eventfd_t count;
    eventfd_read(level_fds[INTERRUPT_SECOND], &count);
}

void signals_reraise(void)
{
    if (!first_signal)
        return;
    signal(first_signal, SIG_DFL);
    raise(first_signal);
}

StatusWords signal_name(int number)
{
    StatusWords name;
    if (sigabbrev_np(number))
        g_snprintf(name.text, sizeof name.text, "SIG%s", sigabbrev_np(number));
    else
        g_snprintf(name.text, sizeof name.text, "signal %u", (unsigned)number);
    return name;
}

StatusWords status_words(int status)
{
    enum { SHELL_OFFSET = 128 };
    StatusWords words;
    if (status < 0)
        g_snprintf(words.text, sizeof words.text, "was killed by %s",
                   signal_name(-MAX(status, -G_MAXINT)).text);
    else if (status > SHELL_OFFSET && status <= SHELL_OFFSET + SIGTERM)
        g_snprintf(words.text, sizeof words.text, "returned %d = %d + %s", status, SHELL_OFFSET,
                   signal_name(status - SHELL_OFFSET).text);
    else
        g_snprintf(words.text, sizeof words.text, "returned %d", status);
    return words;
}
