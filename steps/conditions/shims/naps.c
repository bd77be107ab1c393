/* Preloaded into a test: sleeps at random around I/O, locks and the start of threads, for at most
 * $BISECT_NAPS microseconds at a time. It only adds delays that a scheduler could have added. */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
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
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* One call in so many naps. A place in the program that has been passed FREE_CALLS times naps ever
 * more rarely, so that a hot loop does not slow the test a thousandfold. */
enum { ONE_IN = 4, FREE_CALLS = 8, PLACES = 4096 };

static uint64_t longest_ns;
static atomic_uint calls[PLACES];
static struct sockaddr_un watch = { .sun_family = AF_UNIX };

__attribute__((constructor)) static void read_strength(void)
{
    const char *text = getenv("BISECT_NAPS");
    longest_ns = text ? 1000 * strtoull(text, NULL, 10) : 0;
    const char *name = getenv("BISECT_NAPS_WATCH");
    snprintf(watch.sun_path + 1, sizeof watch.sun_path - 1, "%s", name ? name : "");
}

static uint64_t mix(uint64_t x)
{
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
    x = (x ^ x >> 27) * 0x94d049bb133111ebU;
    return x ^ x >> 31;
}

/* The clock is the seed, so threads and forked children all differ. The system call is made
 * directly, since the C library's is a point where a thread can be cancelled. */
static void nap(const void *place, unsigned when)
{
    if (!longest_ns)
        return;
    int saved = errno;
    uint64_t seen = calls[mix((uintptr_t)place + when) % PLACES]++;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    uint64_t random = mix((uint64_t)now.tv_nsec << 32 ^ (uintptr_t)&now ^ seen);
    if (random % (ONE_IN * (1 + seen / FREE_CALLS)) == 0) {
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

#define WRAP(type, name, parameters, ...)                                                          \
    type name parameters                                                                           \
    {                                                                                              \
        REAL(name);                                                                                \
        nap(__builtin_return_address(0), 0);                                                       \
        type result = real(__VA_ARGS__);                                                           \
        nap(__builtin_return_address(0), 1);                                                       \
        return result;                                                                             \
    }

// clang-format off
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
WRAP(int, listen, (int fd, int backlog), fd, backlog)
WRAP(int, poll, (struct pollfd *fds, nfds_t count, int limit), fds, count, limit)
WRAP(int, epoll_wait, (int fd, struct epoll_event *to, int most, int limit), fd, to, most, limit)
WRAP(pid_t, fork, (void))
WRAP(pid_t, waitpid, (pid_t pid, int *status, int options), pid, status, options)
WRAP(int, kill, (pid_t pid, int number), pid, number)
WRAP(int, sigaction, (int n, const struct sigaction *to, struct sigaction *old), n, to, old)
WRAP(int, pthread_mutex_lock, (pthread_mutex_t *mutex), mutex)
WRAP(int, pthread_mutex_unlock, (pthread_mutex_t *mutex), mutex)
WRAP(int, pthread_rwlock_rdlock, (pthread_rwlock_t *lock), lock)
WRAP(int, pthread_rwlock_wrlock, (pthread_rwlock_t *lock), lock)
WRAP(int, pthread_rwlock_unlock, (pthread_rwlock_t *lock), lock)
WRAP(int, sem_wait, (sem_t *semaphore), semaphore)
WRAP(int, sem_post, (sem_t *semaphore), semaphore)
// clang-format on

#define WRAP_OPEN(name)                                                                            \
    int name(const char *path, int flags, ...)                                                     \
    {                                                                                              \
        REAL(name);                                                                                \
        va_list rest;                                                                              \
        va_start(rest, flags);                                                                     \
        mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, int) : 0; \
        va_end(rest);                                                                              \
        nap(__builtin_return_address(0), 0);                                                       \
        return real(path, flags, mode);                                                            \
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
    nap((const void *)start.run, 0);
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
    int result = real(thread, attributes, start_late, start);
    if (result)
        free(start);
    nap(__builtin_return_address(0), 1);
    return result;
}

/* What follows may run after vfork(), so it allocates nothing and calls nothing that is wrapped. */

static bool is_static(const char *path)
{
    int fd = (int)syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ElfW(Ehdr) header;
    ElfW(Phdr) segment;
    bool is_elf = pread(fd, &header, sizeof header, 0) == sizeof header &&
                  memcmp(header.e_ident, ELFMAG, SELFMAG) == 0;
    bool is_ours =
        is_elf && header.e_ident[EI_CLASS] == (sizeof(void *) == 8 ? ELFCLASS64 : ELFCLASS32);
    bool has_loader = false;
    for (size_t i = 0; is_ours && !has_loader && i < header.e_phnum; i++)
        has_loader = pread(fd, &segment, sizeof segment,
                           (off_t)(header.e_phoff + i * header.e_phentsize)) == sizeof segment &&
                     segment.p_type == PT_INTERP;
    syscall(SYS_close, fd);
    return is_elf && !has_loader;
}

static bool has_variable(char *const *env, const char *prefix)
{
    while (env && *env && strncmp(*env, prefix, strlen(prefix)) != 0)
        env++;
    return env && *env;
}

/* False if there is no such program. Python and others run the static ldconfig to find libraries,
 * and `ldd` runs the loader. Neither is the test. */
static bool check_program(const char *path, char *const *env)
{
    if (faccessat(AT_FDCWD, path, X_OK, 0) != 0)
        return false;
    if (strstr(path, "/ldconfig") || strstr(path, "/ld-linux") ||
        (has_variable(env, "LD_PRELOAD=") && has_variable(env, "BISECT_NAPS=") && !is_static(path)))
        return true;
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    sendto(fd, "", 1, 0, (struct sockaddr *)&watch, sizeof watch);
    syscall(SYS_close, fd);
    return true;
}

/* Tells bisector if the program will get no naps. */
static void check_start(const char *name, bool searches, char *const *env)
{
    if (!searches || strchr(name, '/')) {
        check_program(name, env);
        return;
    }
    const char *folder = getenv("PATH");
    folder = folder ? folder : "/bin:/usr/bin";
    char path[PATH_MAX];
    while (folder) {
        int length = (int)strcspn(folder, ":");
        snprintf(path, sizeof path, "%.*s%s%s", length, folder, length ? "/" : "", name);
        folder = !check_program(path, env) && folder[length] ? folder + length + 1 : NULL;
    }
}

#define WRAP_START(name, searches, env, parameters, ...)                                           \
    int name parameters                                                                            \
    {                                                                                              \
        REAL(name);                                                                                \
        check_start(path, searches, env);                                                          \
        return real(__VA_ARGS__);                                                                  \
    }
#define EXEC_PARAMETERS const char *path, char *const argv[]
#define SPAWN_PARAMETERS                                                                           \
    (pid_t * pid, const char *path, const posix_spawn_file_actions_t *actions,                     \
     const posix_spawnattr_t *attributes, char *const argv[], char *const env[])

// clang-format off
WRAP_START(execv, false, environ, (EXEC_PARAMETERS), path, argv)
WRAP_START(execvp, true, environ, (EXEC_PARAMETERS), path, argv)
WRAP_START(execve, false, env, (EXEC_PARAMETERS, char *const env[]), path, argv, env)
WRAP_START(execvpe, true, env, (EXEC_PARAMETERS, char *const env[]), path, argv, env)
WRAP_START(posix_spawn, false, env, SPAWN_PARAMETERS, pid, path, actions, attributes, argv, env)
WRAP_START(posix_spawnp, true, env, SPAWN_PARAMETERS, pid, path, actions, attributes, argv, env)
// clang-format on
