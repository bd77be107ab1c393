#include "src/base/child.h"

#include "src/base/error.h"
#include "src/base/family.h"
#include "src/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    const ChildSpec *spec;
    const int *fds;
    bool lends_terminal;
    char **paths;       /* where the program may be */
    volatile int cause; /* the errno that the child leaves us, if it cannot become the program */
} Birth;

static char **paths_to_try(const char *program)
{
    const char *list = g_getenv("PATH");
    bool is_searched = *program && !strchr(program, '/') && !(list && !*list);
    char **paths = g_strsplit(!is_searched ? "." : list ? list : "/bin:/usr/bin", ":", -1);
    for (char **path = paths; *path; path++) {
        g_autofree char *folder = *path;
        *path = g_build_filename(is_searched ? folder : "", program, NULL);
    }
    return paths;
}

/* Our handlers must not run in the child, which shares our memory. */
static void reset_signals(void)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL &&
            (action.sa_handler != SIG_IGN || number == SIGPIPE || number == SIGXFSZ))
            sigaction(number, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
    }
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static bool take_fd(int fd, int as)
{
    int source = fd >= 0 ? fd : open("/dev/null", O_RDWR | O_CLOEXEC);
    return source >= 0 && (source == as ? fcntl(as, F_SETFD, 0) : dup2(source, as)) >= 0;
}

/* Returns only an errno. Unlike execvp(), it hands no file of an unknown format to a shell. */
static int become_program(const Birth *birth)
{
    const ChildSpec *spec = birth->spec;
    /* In a session of its own, opening /dev/tty fails at once; in a mere group it would stop. */
    if (birth->lends_terminal ? setpgid(0, 0) < 0 || tcsetpgrp(STDIN_FILENO, getpid()) < 0
                              : setsid() < 0)
        return errno;
    for (int i = 0; i < 3; i++)
        if (!take_fd(birth->fds[i], i))
            return errno;
    if (spec->dir && chdir(spec->dir) < 0)
        return errno;
    if (spec->confinement && (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
                              syscall(SYS_landlock_restrict_self, *spec->confinement, 0) < 0))
        return errno;
    reset_signals();
    bool was_denied = false;
    for (char **path = birth->paths; *path; path++) {
        execve(*path, (char **)spec->argv, spec->env ? (char **)spec->env : environ);
        was_denied |= errno == EACCES;
        if (errno != EACCES && errno != ENOENT && errno != ENOTDIR && errno != ESTALE &&
            errno != ENODEV && errno != ETIMEDOUT)
            return errno;
    }
    return was_denied ? EACCES : errno;
}

/* Not posix_spawn(), since the child must tell the guard of itself: we may be killed before we
 * learn its pid. Until it executes the program it holds our descriptors, so the guard waits. */
__attribute__((noinline)) static pid_t spawn(Birth *birth)
{
    // NOLINTBEGIN(clang-analyzer-*fork,*-unsafe-functions)
    pid_t pid = vfork();
    if (pid == 0) {
        family_watch(getpid());
        birth->cause = become_program(birth);
        _exit(EXIT_FAILURE);
    }
    // NOLINTEND(clang-analyzer-*fork,*-unsafe-functions)
    if (pid < 0)
        birth->cause = errno;
    return pid;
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
    g_auto(GStrv) paths = paths_to_try(spec->argv[0]);
    Birth birth = { spec, fds, child->has_terminal, paths, 0 };
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t pid = spawn(&birth);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    int cause = birth.cause;
    if (pid > 0) {
        child->pid = pid;
        child->pidfd =
            cause ? -1 : (int)syscall(SYS_pidfd_open, pid, 0); /* no wrapper in glibc 2.35 */
        if (child->pidfd >= 0)
            return true;
        cause = cause ? cause : errno;
        child_kill(child);
    }
    *child = (Child){ 0 };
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
