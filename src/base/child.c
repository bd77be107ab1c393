#include "src/base/child.h"

#include "src/base/error.h"
#include "src/base/family.h"
#include "src/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void set_actions(posix_spawn_file_actions_t *actions, const ChildSpec *spec,
                        const int fds[3], bool lend_terminal)
{
    posix_spawn_file_actions_init(actions);
    if (lend_terminal)
        posix_spawn_file_actions_addtcsetpgrp_np(actions, STDIN_FILENO);
    for (int i = 0; i < 3; i++) {
        if (fds[i] >= 0)
            posix_spawn_file_actions_adddup2(actions, fds[i], i);
        else
            posix_spawn_file_actions_addopen(actions, i, "/dev/null", O_RDWR, 0);
    }
    if (spec->dir)
        posix_spawn_file_actions_addchdir_np(actions, spec->dir);
}

static void set_attributes(posix_spawnattr_t *attributes, bool lend_terminal)
{
    sigset_t none;
    sigset_t ignored_here;
    sigemptyset(&none);
    sigemptyset(&ignored_here);
    sigaddset(&ignored_here, SIGPIPE);
    sigaddset(&ignored_here, SIGXFSZ);
    posix_spawnattr_init(attributes);
    posix_spawnattr_setsigmask(attributes, &none);
    posix_spawnattr_setsigdefault(attributes, &ignored_here);
    /* In a session of its own, opening /dev/tty fails at once; in a mere group it would stop. */
    short grouping = lend_terminal ? POSIX_SPAWN_SETPGROUP : POSIX_SPAWN_SETSID;
    posix_spawnattr_setflags(attributes, grouping | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
}

static void take_terminal_back(void)
{
    sigset_t stop;
    sigset_t before;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTTOU);
    pthread_sigmask(SIG_BLOCK, &stop, &before);
    tcsetpgrp(STDIN_FILENO, getpgrp());
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

bool child_start(Child *child, const ChildSpec *spec, const int fds[3], GError **error)
{
    *child = (Child){ .has_terminal = spec->terminal && tcgetpgrp(STDIN_FILENO) == getpgrp() };
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    set_actions(&actions, spec, fds, child->has_terminal);
    set_attributes(&attributes, child->has_terminal);
    int cause = posix_spawnp(&child->pid, spec->argv[0], &actions, &attributes, (char **)spec->argv,
                             spec->env ? (char **)spec->env : environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    if (!cause) {
        family_watch(child->pid);
        child->pidfd = (int)syscall(SYS_pidfd_open, child->pid, 0); /* no wrapper in glibc 2.35 */
        if (child->pidfd >= 0)
            return true;
        cause = errno;
        child_kill(child);
    } else if (child->has_terminal) {
        take_terminal_back();
    }
    errno = cause;
    return fail_errno(error, "cannot run %s", spec->argv[0]);
}

/* Linux starts a child's peak at ours, so a figure no higher than that says nothing of the child.
 * Ours only rises, and is read again only when a child seems to pass it. */
static bool is_own_peak(long kib)
{
    enum { SLACK_KIB = 512 }; /* the kernel's counters are approximate */
    static atomic_long ours;
    g_autofree char *status = NULL;
    if (kib > ours + SLACK_KIB && g_file_get_contents("/proc/self/status", &status, NULL, NULL)) {
        const char *line = strstr(status, "VmHWM:");
        ours = line ? strtol(line + strlen("VmHWM:"), NULL, 10) : 0;
    }
    return kib <= ours + SLACK_KIB;
}

int child_wait(Child *child)
{
    int status = 0;
    struct rusage used = { 0 };
    while (wait4(child->pid, &status, 0, &used) < 0 && errno == EINTR)
        continue;
    child->cpu_seconds = (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
                         (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6;
    child->peak_bytes = is_own_peak(used.ru_maxrss) ? NAN : (double)used.ru_maxrss * 1024;
    family_unwatch(child->pid);
    fd_close(&child->pidfd);
    int result = WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
    if (child->has_terminal) {
        take_terminal_back();
        if (result == -SIGINT) /* Ctrl-C went to the borrower, but was meant for the run */
            raise(SIGINT);
    }
    return result;
}

int child_kill(Child *child)
{
    family_signal(child->pid, SIGKILL);
    return child_wait(child);
}
