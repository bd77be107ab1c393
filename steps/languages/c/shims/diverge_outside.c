/* Notices effects that nothing compares. The adapter comes before the C library, so these functions
 * stand in for its own, also when another library calls them. `bisector` itself compares the files
 * in the folder where the code runs. */
#include "diverge_harness.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

typedef intptr_t Operand; /* a pointer or an integer */
typedef Operand (*Function)(Operand, Operand, Operand, Operand, Operand, Operand);

static const char *noticed;
static bool has_written;
static int first_free; /* descriptor, before the call opened any; or 0 */

void outside_begin_case(void)
{
    noticed = NULL;
    has_written = false;
    first_free = 0;
}

void bisector_unseen(const char *what)
{
    noticed = what;
}

static int free_descriptor(void)
{
    int copy = dup(0);
    close(copy);
    return copy;
}

bool outside_has_written(void)
{
    return has_written;
}

void outside_report(void)
{
    if (noticed)
        out_format("unseen %s\n", noticed);
    if (first_free && free_descriptor() != first_free)
        out_text("effect leaves a file open\n");
}

static void note_path(Operand operand)
{
    const char *path = (const char *)operand; /* NOLINT(performance-no-int-to-ptr) */
    has_written = true;
    if (path && strcmp(path, "/dev/null") != 0 && (*path == '/' || strstr(path, "..")))
        noticed = "changes a file outside its folder";
}

static void note_open(Operand path, Operand flags)
{
    first_free = first_free ? first_free : free_descriptor();
    if (((int)flags & O_ACCMODE) != O_RDONLY)
        note_path(path);
}

static void note_fopen(Operand path, Operand mode)
{
    first_free = first_free ? first_free : free_descriptor();
    if (strpbrk((const char *)mode, "wa+")) /* NOLINT(performance-no-int-to-ptr) */
        note_path(path);
}

static void note_descriptor(Operand descriptor)
{
    if (!has_written && (int)descriptor != 1 && (int)descriptor != 2)
        noticed = "writes to a descriptor that it did not open";
}

/* Thousands of calls must not fill the machine's log. */
static Operand ignore(Operand a, Operand b, Operand c, Operand d, Operand e, Operand f)
{
    return 0 & (a | b | c | d | e | f);
}

/* None of them takes a float, or more than six arguments. */
#define WATCH(name, note)                                                                          \
    Operand watched_##name(Operand a, Operand b, Operand c, Operand d, Operand e,                  \
                           Operand f) __asm__(#name);                                              \
    Operand watched_##name(Operand a, Operand b, Operand c, Operand d, Operand e, Operand f)       \
    {                                                                                              \
        static Function real;                                                                      \
        if (!real)                                                                                 \
            *(void **)&real = dlsym(RTLD_NEXT, #name);                                             \
        note;                                                                                      \
        return real(a, b, c, d, e, f);                                                             \
    }

WATCH(open, note_open(a, b))
WATCH(open64, note_open(a, b))
WATCH(openat, note_open(b, c))
WATCH(openat64, note_open(b, c))
WATCH(fopen, note_fopen(a, b))
WATCH(fopen64, note_fopen(a, b))
WATCH(freopen, note_fopen(a, b))
WATCH(freopen64, note_fopen(a, b))
WATCH(creat, note_path(a))
WATCH(creat64, note_path(a))
WATCH(mkstemp, note_path(a))
WATCH(mkstemp64, note_path(a))
WATCH(truncate, note_path(a))
WATCH(truncate64, note_path(a))
WATCH(remove, note_path(a))
WATCH(unlink, note_path(a))
WATCH(unlinkat, note_path(b))
WATCH(mkdir, note_path(a))
WATCH(rmdir, note_path(a))
WATCH(rename, (note_path(a), note_path(b)))
WATCH(link, note_path(b))
WATCH(symlink, note_path(b))
WATCH(chmod, noticed = "sets a file's status")
WATCH(chown, noticed = "sets a file's status")
WATCH(system, noticed = "starts a program")
WATCH(popen, noticed = "starts a program")
WATCH(fork, noticed = "starts a program")
WATCH(posix_spawn, noticed = "starts a program")
WATCH(posix_spawnp, noticed = "starts a program")
WATCH(socket, noticed = "uses a socket")
WATCH(send, noticed = "uses a socket")
WATCH(sendto, noticed = "uses a socket")
WATCH(sendmsg, noticed = "uses a socket")
WATCH(setsockopt, noticed = "uses a socket")
WATCH(ioctl, noticed = "controls a device")
WATCH(shm_open, noticed = "uses shared memory")
WATCH(kill, noticed = "sends a signal")
WATCH(setenv, noticed = "changes its environment")
WATCH(unsetenv, noticed = "changes its environment")
WATCH(putenv, noticed = "changes its environment")
WATCH(chdir, noticed = "changes its environment")
WATCH(syslog, (noticed = "writes to the system log", real = ignore))
WATCH(__syslog_chk, (noticed = "writes to the system log", real = ignore))
/* A descriptor that is a parameter is an arbitrary number, and seldom an open file. */
WATCH(write, note_descriptor(a))
WATCH(writev, note_descriptor(a))
