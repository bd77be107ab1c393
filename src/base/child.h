/* Starts and reaps every child process. Safe from any thread. For a child that only runs to
 * its end, use process.h. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

typedef struct {
    const char *const *argv; /* argv[0] is looked up in PATH */
    const char *const *env;  /* NULL: ours */
    const char *dir;         /* NULL: ours */
    bool terminal;           /* lend it our terminal; otherwise it has none to open */
    bool is_unmasked;        /* for process.h: its output is data for us, so secrets stay in it */
    const int *confinement;  /* a Landlock rule set that binds it; or NULL */
} ChildSpec;

typedef struct {
    pid_t pid; /* leads its own process group */
    int pidfd; /* readable once the child has ended */
    bool has_terminal;
    /* Once it is reaped: what it used, with the descendants that were waited for. */
    double cpu_seconds;
    double peak_bytes; /* of the largest process; NaN if our own peak hides it */
} Child;

/* `fds` become its standard input, output and error; -1 is /dev/null. They stay the caller's.
 * On failure, the error's code is the errno. */
bool child_start(Child *child, const ChildSpec *spec, const int fds[3], GError **error);

/* Waits for the child alone. Returns its exit status, or minus its signal. */
int child_wait(Child *child);

/* Kills the child's whole family, then waits as child_wait() does. */
int child_kill(Child *child);
