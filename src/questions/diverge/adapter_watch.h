/* Notices a call that its adapter failed to stop. Time is the processor's, so that a busy machine
 * times nothing out, unless the process is using none. */
#pragma once
#include "src/base/clock.h"
#include "stats/search/inputs/trace.h"

#include <sys/types.h>

/* Zero it whenever the adapter answers. */
typedef struct {
    AwakeTimer timer;
    double cpu_at_start;
    double last_active, last_cpu;
} CallWatch;

/* END_TIMEOUT, END_MEMORY, or END_RETURN while all is well. */
CallEnding call_watch_check(CallWatch *watch, pid_t pid, double limit, size_t memory);
