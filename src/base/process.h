/* Runs a child to its end, streaming its output with tokens masked. Safe from any thread. */
#pragma once
#include "src/base/child.h"
#include "src/base/spool.h"

typedef void (*OutputFunc)(const char *bytes, size_t length, void *context);

typedef struct {
    ChildSpec child;
    double timeout;       /* seconds, but for those in which we are suspended; 0: none */
    double kill_timeout;  /* seconds from TERM to KILL; 0: never KILL unless the user insists */
    bool is_teardown;     /* outlives the first interruption */
    OutputFunc on_output; /* NULL: discard */
    OutputFunc on_stderr; /* NULL: merge it into the output */
    Spool *spool;         /* that both of those append to, for log_read_unmasked(); or NULL */
    /* Asked at least ten times a second; true is a timeout. May be NULL. */
    bool (*is_stuck)(void *context);
    void *context;
    /* Told the child's pid once it has started, and 0 before it is ended or reaped. May be NULL. */
    void (*on_child)(pid_t pid, void *context);
    /* If not NULL, the call lasts until this descriptor is readable, and then ends the child's
     * whole family. A child that ran until then has status 0. */
    const int *end_fd;
} Process;

typedef struct {
    int status; /* exit status, or minus the signal */
    bool timed_out;
    bool interrupted; /* we were signalled: the status means nothing */
    bool was_held_up; /* we were suspended, and it had to wait for us to read its output */
    double seconds;   /* from its start to its exit */
    double ended_at;  /* by monotonic_seconds(): when it exited, or we began to end it */
    double cpu_seconds, peak_bytes; /* as in Child */
} ProcessResult;

/* A timeout or an interruption ends the child's whole family. After a normal exit its daemons
 * live on, and what they print later is discarded. Fails only if the child cannot start. */
bool process_run(const Process *process, ProcessResult *result, GError **error);

/* The output of a helper program that must succeed; `length` may be NULL. Otherwise NULL, with
 * an error that quotes its stderr. It outlives the first interruption, so clean-up can use it. */
char *process_capture(const ChildSpec *child, size_t *length, GError **error);

/* The same, when its output is of no interest. */
bool process_succeeds(const ChildSpec *child, GError **error);

/* Packs a folder as .tar.gz. A failure leaves no archive. */
bool pack_folder(const char *folder, const char *archive, GError **error);
