/* Preloaded into a test: sleeps at random around I/O, locks and the start of threads, for at most
 * $BISECT_NAPS microseconds at a time. It only adds delays that a scheduler could have added. */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#include "steps/conditions/naps_log.h"

#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* One call in so many naps. A place in the program that has been passed FREE_CALLS times naps ever
 * more rarely, so that a hot loop does not slow the test a thousandfold. */
enum { ONE_IN = 4, FREE_CALLS = 8, PLACES = 4096 };
/* A test of one thread can race only with a timer or a stranger, so it naps this much more rarely.
 * So do the locks of a process with one thread. That spares an interpreter's own work. */
enum { ALONE_FACTOR = 32 };

static uint64_t longest_ns;
static atomic_uint calls[PLACES];
static NapsLog *shared; /* or NULL */

/* Exported by a Go program that uses the C library. */
extern void crosscall2(void) __attribute__((weak));

/* Looks only at the first object, which is the program. Returns 1 if Go built it, and else -1. */
static int has_go_note(struct dl_phdr_info *program, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (size_t i = 0; i < program->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &program->dlpi_phdr[i];
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        const void *notes = (void *)(program->dlpi_addr + segment->p_vaddr);
        if (segment->p_type == PT_NOTE && memmem(notes, segment->p_memsz, "\0\0\0Go\0\0", 7))
            return 1;
    }
    return -1;
}

static NapsLog *map_log(const char *path)
{
    int fd = path ? (int)syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC) : -1;
    /* A daemon may outlive the log, and the path may then lead to another file. */
    struct stat status;
    bool is_log =
        fd >= 0 && fstat(fd, &status) == 0 && status.st_size == sizeof(NapsLog) && !status.st_nlink;
    NapsLog *log =
        is_log ? mmap(NULL, sizeof *log, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0) : MAP_FAILED;
    if (fd >= 0)
        syscall(SYS_close, fd);
    return log == MAP_FAILED ? NULL : log;
}

static void note_company(void)
{
    if (shared)
        shared->has_company = true;
}

static void note(NapsEventKind kind, uint32_t key)
{
    naps_log_add(shared, kind, key, program_invocation_short_name);
}

__attribute__((constructor)) static void begin(void)
{
    int saved = errno, first = 0;
    const char *text = getenv("BISECT_NAPS");
    longest_ns = text ? 1000 * strtoull(text, NULL, 10) : 0;
    shared = longest_ns ? map_log(getenv(NAPS_LOG_VARIABLE)) : NULL;
    if (shared && !atomic_compare_exchange_strong(&shared->first_pid, &first, getpid()) &&
        first != getpid())
        note_company();
    /* Go makes its own system calls, and so does the guest of an emulator. */
    bool is_beyond = crosscall2 || dl_iterate_phdr(has_go_note, NULL) > 0 ||
                     strncmp(program_invocation_short_name, "qemu-", strlen("qemu-")) == 0;
    note(is_beyond ? NAPS_BEYOND : NAPS_LOADED, getpid());
    errno = saved;
}

static uint64_t mix(uint64_t x)
{
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
    x = (x ^ x >> 27) * 0x94d049bb133111ebU;
    return x ^ x >> 31;
}

/* The clock is the seed, so threads and forked children all differ. The system call is made
 * directly, since the C library's is a point where a thread can be cancelled. */
static void nap(const void *place, unsigned when, bool is_lock)
{
    if (!longest_ns)
        return;
    int saved = errno;
    bool is_alone = is_lock ? __libc_single_threaded : shared && !shared->has_company;
    uint64_t seen = calls[mix(4 * (uintptr_t)place + (is_alone ? when + 2 : when)) % PLACES]++;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    uint64_t random = mix((uint64_t)now.tv_nsec << 32 ^ (uintptr_t)&now ^ seen);
    if (random % ((1 + seen / FREE_CALLS) * ONE_IN * (is_alone ? ALONE_FACTOR : 1)) == 0) {
        uint64_t length = mix(random) % longest_ns;
        long time[] = { (long)(length / 1000000000), (long)(length % 1000000000) };
        syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, time, NULL);
    }
    errno = saved;
}

#define REAL(name)                                                                                 \
    static __typeof__(name) *_Atomic real;                                                         \
    if (!real)                                                                                     \
    real = (__typeof__(name) *)dlsym(RTLD_NEXT, #name)

/* `then` runs straight after the call, and may read its `result`. */
#define WRAP_WITH(is_lock, then, type, name, parameters, ...)                                      \
    type name parameters                                                                           \
    {                                                                                              \
        REAL(name);                                                                                \
        nap(__builtin_return_address(0), 0, is_lock);                                              \
        type result = real(__VA_ARGS__);                                                           \
        int cause = errno;                                                                         \
        then;                                                                                      \
        errno = cause;                                                                             \
        nap(__builtin_return_address(0), 1, is_lock);                                              \
        return result;                                                                             \
    }

#define WRAP(...) WRAP_WITH(false, , __VA_ARGS__)
#define WRAP_LOCK(...) WRAP_WITH(true, , __VA_ARGS__)
#define WRAP_THEN(...) WRAP_WITH(false, __VA_ARGS__)

/* Stands for a TCP port, or for the process that listens on a local socket. 0 for other sockets. */
static uint32_t address_key(int fd, const struct sockaddr *address)
{
    enum { PORT = 1 << 30 }; /* above any pid */
    int type = 0;
    struct ucred peer = { 0 }; /* a listening socket gives its own */
    getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){ sizeof type });
    if (type != SOCK_STREAM && type != SOCK_SEQPACKET)
        return 0;
    if (address->sa_family == AF_INET || address->sa_family == AF_INET6)
        return PORT | ((const struct sockaddr_in *)address)->sin_port;
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer });
    return peer.pid + 1;
}

static void note_listening(int fd)
{
    struct sockaddr_storage own = { 0 };
    getsockname(fd, (struct sockaddr *)&own, &(socklen_t){ sizeof own });
    note(NAPS_LISTENS, address_key(fd, (struct sockaddr *)&own));
    note_company();
}

static void note_connection(int fd, const struct sockaddr *address)
{
    static _Atomic uint32_t latest;
    uint32_t key = address_key(fd, address);
    if (key && atomic_exchange(&latest, key) != key)
        note(NAPS_CONNECTS, key);
    note_company();
}

static bool is_under(const char *path, const char *prefix)
{
    return strncmp(path, prefix, strlen(prefix)) == 0;
}

/* A serial line, a USB device or a virtual machine has another computer behind it. */
static void note_opening(int fd, const char *path)
{
    int saved = errno;
    if (fd >= 0 && is_under(path, "/dev/") && strcmp(path, "/dev/tty") != 0 &&
        !is_under(path, "/dev/ptmx") && !is_under(path, "/dev/std") &&
        !is_under(path, "/dev/fd/") &&
        (is_under(path, "/dev/bus/usb/") || is_under(path, "/dev/kvm") || isatty(fd)))
        note(NAPS_BEYOND, 0);
    errno = saved;
}

// clang-format off
WRAP_THEN(note_company(), pid_t, fork, (void))
WRAP_THEN(if (!result && number) note(NAPS_KILLS, abs(pid)),
          int, kill, (pid_t pid, int number), pid, number)
WRAP_THEN(if (!result) note_listening(fd), int, listen, (int fd, int backlog), fd, backlog)
WRAP_THEN(if (!result || cause == EINPROGRESS) note_connection(fd, to.__sockaddr__),
          int, connect, (int fd, __CONST_SOCKADDR_ARG to, socklen_t size), fd, to, size)
WRAP(ssize_t, read, (int fd, void *bytes, size_t size), fd, bytes, size)
WRAP(ssize_t, write, (int fd, const void *bytes, size_t size), fd, bytes, size)
WRAP(ssize_t, recv, (int fd, void *bytes, size_t size, int flags), fd, bytes, size, flags)
WRAP(ssize_t, send, (int fd, const void *bytes, size_t size, int flags), fd, bytes, size, flags)
WRAP(ssize_t, recvmsg, (int fd, struct msghdr *message, int flags), fd, message, flags)
WRAP(ssize_t, sendmsg, (int fd, const struct msghdr *message, int flags), fd, message, flags)
WRAP(int, close, (int fd), fd)
WRAP(int, access, (const char *path, int mode), path, mode)
WRAP(int, unlink, (const char *path), path)
WRAP(int, rename, (const char *from, const char *to), from, to)
WRAP(int, mkdir, (const char *path, mode_t mode), path, mode)
WRAP(int, poll, (struct pollfd *fds, nfds_t count, int limit), fds, count, limit)
WRAP(int, epoll_wait, (int fd, struct epoll_event *to, int most, int limit), fd, to, most, limit)
WRAP(pid_t, waitpid, (pid_t pid, int *status, int options), pid, status, options)
WRAP(int, sigaction, (int n, const struct sigaction *to, struct sigaction *old), n, to, old)
WRAP_LOCK(int, pthread_mutex_lock, (pthread_mutex_t *mutex), mutex)
WRAP_LOCK(int, pthread_mutex_unlock, (pthread_mutex_t *mutex), mutex)
WRAP_LOCK(int, pthread_rwlock_rdlock, (pthread_rwlock_t *lock), lock)
WRAP_LOCK(int, pthread_rwlock_wrlock, (pthread_rwlock_t *lock), lock)
WRAP_LOCK(int, pthread_rwlock_unlock, (pthread_rwlock_t *lock), lock)
WRAP_LOCK(int, sem_wait, (sem_t *semaphore), semaphore)
WRAP_LOCK(int, sem_post, (sem_t *semaphore), semaphore)
// clang-format on

#define WRAP_OPEN(name)                                                                            \
    int name(const char *path, int flags, ...)                                                     \
    {                                                                                              \
        REAL(name);                                                                                \
        va_list rest;                                                                              \
        va_start(rest, flags);                                                                     \
        mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, int) : 0; \
        va_end(rest);                                                                              \
        nap(__builtin_return_address(0), 0, false);                                                \
        int fd = real(path, flags, mode);                                                          \
        note_opening(fd, path);                                                                    \
        return fd;                                                                                 \
    }

WRAP_OPEN(open)
WRAP_OPEN(open64)

typedef struct {
    void *(*run)(void *);
    void *argument;
} ThreadStart;

static void *start_late(void *data)
{
    ThreadStart start = *(ThreadStart *)data;
    free(data);
    nap((const void *)start.run, 0, false);
    return start.run(start.argument);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *argument)
{
    REAL(pthread_create);
    ThreadStart *start = malloc(sizeof *start);
    if (!start)
        return EAGAIN;
    *start = (ThreadStart){ run, argument };
    note_company();
    int result = real(thread, attributes, start_late, start);
    if (result)
        free(start);
    nap(__builtin_return_address(0), 1, false);
    return result;
}

/* Each start of a program is noted, so one that never loads the shim shows, whatever the cause.
 * What follows may run after vfork(), so it allocates nothing. */

#define WRAP_EXEC(name, path, parameters, ...)                                                     \
    int name parameters                                                                            \
    {                                                                                              \
        REAL(name);                                                                                \
        naps_log_add(shared, NAPS_STARTS, getpid(), path);                                         \
        int result = real(__VA_ARGS__);                                                            \
        note(NAPS_NO_START, getpid());                                                             \
        return result;                                                                             \
    }

#define WRAP_SPAWN(name)                                                                           \
    int name(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,              \
             const posix_spawnattr_t *attributes, char *const argv[], char *const env[])           \
    {                                                                                              \
        REAL(name);                                                                                \
        pid_t own;                                                                                 \
        pid = pid ? pid : &own;                                                                    \
        int result = real(pid, path, actions, attributes, argv, env);                              \
        if (!result)                                                                               \
            naps_log_add(shared, NAPS_SPAWNED, *pid, path);                                        \
        return result;                                                                             \
    }

/* The C library's own would not go through the functions above. */
#define WRAP_LIST(name, by_array, takes_env)                                                       \
    int name(const char *path, const char *first, ...)                                             \
    {                                                                                              \
        size_t count = 1;                                                                          \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        for (const char *word = first; word; word = va_arg(rest, char *))                          \
            count++;                                                                               \
        va_end(rest);                                                                              \
        char **argv = alloca(count * sizeof *argv);                                                \
        va_start(rest, first);                                                                     \
        for (size_t i = 0; i < count; i++)                                                         \
            argv[i] = i ? va_arg(rest, char *) : (char *)first;                                    \
        char **env = (takes_env) ? va_arg(rest, char **) : environ;                                \
        va_end(rest);                                                                              \
        return by_array(path, argv, env);                                                          \
    }

/* The C library hides the pid of the shell that it starts. */
static void note_shell(void)
{
    if (!getenv("LD_PRELOAD") || !getenv(NAPS_LOG_VARIABLE))
        naps_log_add(shared, NAPS_BEYOND, 0, "sh");
}

// clang-format off
WRAP_EXEC(execv, path, (const char *path, char *const argv[]), path, argv)
WRAP_EXEC(execvp, path, (const char *path, char *const argv[]), path, argv)
WRAP_EXEC(execve, path, (const char *path, char *const argv[], char *const env[]), path, argv, env)
WRAP_EXEC(execvpe, path, (const char *path, char *const argv[], char *const env[]), path, argv, env)
WRAP_EXEC(fexecve, *argv ? *argv : "", (int fd, char *const argv[], char *const env[]), fd, argv, env)
WRAP_SPAWN(posix_spawn)
WRAP_SPAWN(posix_spawnp)
WRAP_LIST(execl, execve, false)
WRAP_LIST(execlp, execvpe, false)
WRAP_LIST(execle, execve, true)
WRAP_THEN(note_shell(), int, system, (const char *command), command)
WRAP_THEN(note_shell(), FILE *, popen, (const char *command, const char *mode), command, mode)
// clang-format on
