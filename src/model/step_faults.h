/* Trouble with a step that is no test failure. It is the lab's, unless it follows the commit. */
#pragma once
#include "src/model/iteration.h"

typedef enum {
    STEP_FAULT_ABORT,
    STEP_FAULT_TIMEOUT, /* of any of its trials */
    STEP_FAULT_RETRY,   /* it took more than one trial */
    STEP_FAULT_KINDS,
} StepFaultKind;

/* "aborts", "timeouts" and "retries", for JSON and for people. */
extern const char *const step_fault_names[STEP_FAULT_KINDS];

typedef struct {
    const char *step; /* interned */
    StepFaultKind kind;
    bool happened;
} StepFault;

/* Whether both are the same kind of fault of the same step. */
static inline bool step_fault_is(StepFault a, StepFault b)
{
    return a.step == b.step && a.kind == b.kind;
}

/* A StepFault of each kind for every step that ran a command, whether or not it happened. A step in
 * a macro is listed once, with the faults of all its rounds. `filter` may be NULL. */
GArray *iteration_step_faults(const Iteration *iteration, const StepFilter *filter);
