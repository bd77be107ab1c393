/* The one loop: a driver proposes a trial, a worker runs it, the report records it, the driver
 * learns from it. */
#pragma once
#include "src/engine/worker.h"

typedef enum {
    LOOP_DONE,
    LOOP_TIMED_OUT,
    LOOP_YIELDED,
    LOOP_ABORTED, /* every worker has retired */
    LOOP_INTERRUPTED,
    LOOP_FAILED, /* the error is set */
} LoopEnd;

/* How many workers the loop will use. */
unsigned loop_worker_count(const Session *session);

/* With the boards beyond --jobs, which stand by and take over from those that retire. */
unsigned loop_worker_slots(const Session *session);

/* Runs on a session that has begun. First waits until no other command uses its boards. */
LoopEnd loop_run(Session *session, const Driver *driver, GError **error);
