/* The memory that the shim shares with bisector during one test. The shim notes what each process
 * does, and bisector works out afterwards whether any of the test was beyond the naps. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <time.h>

#define NAPS_LOG_VARIABLE "BISECT_NAPS_LOG"

typedef enum {
    NAPS_STARTS = 1, /* the process `key` is about to become the program `name` */
    NAPS_NO_START,   /* that failed */
    NAPS_SPAWNED,    /* `key` was started as `name`; it may have noted NAPS_LOADED already */
    NAPS_LOADED,     /* the program that `key` has become will nap */
    NAPS_KILLS,      /* `key` is sent a signal */
    NAPS_LISTENS,    /* `key` stands for an address */
    NAPS_CONNECTS,   /* `name` talks to whoever listens there */
    NAPS_BEYOND,     /* `name` does work that naps cannot reach */
} NapsEventKind;

typedef struct {
    uint32_t key;
    uint32_t ms;          /* by naps_log_now() */
    _Atomic uint8_t kind; /* written last, so 0 until the rest is there */
    char name[39];        /* no NUL if it is full */
} NapsEvent;

enum { NAPS_MOST_EVENTS = 1 << 19 }; /* only the pages in use take memory */

typedef struct {
    _Atomic uint64_t count; /* it goes on rising when the log is full */
    atomic_int first_pid;
    atomic_bool has_company; /* there is a second thread or process to race with */
    NapsEvent events[NAPS_MOST_EVENTS];
} NapsLog;

/* Milliseconds, which wrap around. */
static inline uint32_t naps_log_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint32_t)now.tv_sec * 1000 + (uint32_t)(now.tv_nsec / 1000000);
}

/* Safe after vfork() and in a signal handler. `log` may be NULL. */
static inline void naps_log_add(NapsLog *log, NapsEventKind kind, uint32_t key, const char *path)
{
    uint64_t index = log ? log->count++ : NAPS_MOST_EVENTS;
    if (index >= NAPS_MOST_EVENTS)
        return;
    NapsEvent *event = &log->events[index];
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    event->key = key;
    event->ms = naps_log_now();
    for (size_t i = 0; i < sizeof event->name && name[i]; i++)
        event->name[i] = name[i];
    event->kind = kind;
}
