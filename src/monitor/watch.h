/* A run's side of monitoring: it answers `monitor`, and sends its events to `monitor-server` and
 * to the command of --notify. Nothing here can fail or hold up the run. */
#pragma once
#include "src/model/iteration.h"

typedef enum { ORDER_RUN, ORDER_PAUSE, ORDER_STOP } WatchOrder;

typedef struct Watch Watch;

/* The run as it starts. */
typedef struct {
    const char *command, *report, *log, *dir, *status;
    const char *description;        /* may be NULL */
    uint64_t iteration;             /* the last one's number */
    const char *notify, *notify_on; /* the flags of those names; may be NULL */
} WatchedRun;

Watch *watch_start(const WatchedRun *run);

/* What `monitor` wants of the loop, which tells how many trials are under way. */
WatchOrder watch_order(Watch *watch, unsigned busy);

/* `status` is the driver's, with that iteration counted. */
void watch_iteration(Watch *watch, const Iteration *iteration, const char *status);
/* For a command whose work is not iterations. */
void watch_set_status(Watch *watch, const char *status);
void watch_retired(Watch *watch, const char *board);

/* The state that the run will end in: "finished", "aborted"... It is borrowed. */
void watch_set_ending(Watch *watch, const char *state);

/* Tells of the end; call it once the report is closed. Takes NULL. */
void watch_free(Watch *watch);
