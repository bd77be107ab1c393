#include "src/base/family.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

enum { WATCH_SLOTS = 4096, GUARD_GRACE_MS = 3000, GUARD_POLL_MS = 20 };

/* Shared with the guard, so that watching a child costs no system call. */
static atomic_int *watched;
static int guard_socket = -1; /* its closing tells the guard that we have died */

static bool is_zombie(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", pid);
    g_autofree char *stat = NULL;
    if (!g_file_get_contents(path, &stat, NULL, NULL))
        return true;
    const char *name_end = strrchr(stat, ')');
    return !name_end || g_str_has_prefix(name_end, ") Z");
}

unsigned family_signal(pid_t leader, int signal_number)
{
    /* The group first, as one act. timeout(1) and job control leave it but stay in the session. */
    kill(-leader, signal_number);
    DIR *processes = opendir("/proc");
    if (!processes)
        return 0;
    unsigned living = 0;
    for (struct dirent *entry; (entry = readdir(processes));) {
        pid_t pid = (pid_t)g_ascii_strtoll(entry->d_name, NULL, 10);
        bool in_group = pid > 0 && getpgid(pid) == leader;
        bool is_member = in_group || (pid > 0 && getsid(pid) == leader);
        if (is_member && !is_zombie(pid) && kill(pid, in_group ? 0 : signal_number) == 0)
            living++;
    }
    closedir(processes);
    return living;
}

static unsigned signal_watched(int signal_number)
{
    unsigned living = 0;
    for (size_t i = 0; i < WATCH_SLOTS; i++)
        if (watched[i])
            living += family_signal(watched[i], signal_number);
    return living;
}

G_NORETURN static void guard(int lifeline)
{
    setsid();
    prctl(PR_SET_NAME, "bisector-guard");
    dup2(lifeline, STDIN_FILENO);
    close_range(STDOUT_FILENO, ~0U, 0);
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    struct pollfd hang_up = { STDIN_FILENO, POLLRDHUP, 0 };
    while (poll(&hang_up, 1, -1) < 0 && errno == EINTR)
        continue;
    signal_watched(SIGTERM);
    unsigned living = signal_watched(SIGCONT); /* a paused test must wake to clean up */
    for (int waited = 0; living && waited < GUARD_GRACE_MS; waited += GUARD_POLL_MS) {
        g_usleep(GUARD_POLL_MS * 1000);
        living = signal_watched(0);
    }
    if (living)
        signal_watched(SIGKILL);
    _exit(0);
}

void family_guard_start(void)
{
    int lifeline[2];
    if (watched || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, lifeline) < 0)
        return;
    void *slots = mmap(NULL, WATCH_SLOTS * sizeof *watched, PROT_READ | PROT_WRITE,
                       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    watched = slots == MAP_FAILED ? NULL : slots;
    if (watched && fork() == 0) {
        close(lifeline[1]);
        guard(lifeline[0]);
    }
    close(lifeline[0]);
    guard_socket = lifeline[1];
}

/* The guard never reads the message. A descriptor in it stays open until the guard ends. */
void family_guard_hold(int fd)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fd)] = { 0 };
    struct msghdr message = { .msg_iov = &(struct iovec){ "", 1 },
                              .msg_iovlen = 1,
                              .msg_control = control,
                              .msg_controllen = sizeof control };
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    header->cmsg_len = CMSG_LEN(sizeof fd);
    memcpy(CMSG_DATA(header), &fd, sizeof fd);
    sendmsg(guard_socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static void replace_slot(pid_t from, pid_t to)
{
    for (size_t i = 0; watched && i < WATCH_SLOTS; i++) {
        int expected = from;
        if (atomic_compare_exchange_strong(&watched[i], &expected, to))
            return;
    }
}

void family_watch(pid_t leader)
{
    replace_slot(0, leader);
}

void family_unwatch(pid_t leader)
{
    replace_slot(leader, 0);
}
