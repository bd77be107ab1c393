/* Runs a step that has a command: its trials, and the recovery between them. */
#pragma once
#include "steps/runner.h"

typedef struct {
    uint64_t iteration; /* of the innermost loop, from 1 */
    const char *stack;  /* of every loop, outermost first: "2 1" */
} Position;

typedef struct {
    const Step *step;
    const Site *site;
    Iteration *iteration;
    Position position;
    bool is_teardown;

    /* The rest is private. */
    Spool *stderr_copy;
    bool *was_held_up; /* by our suspension, in its latest attempt */
    double *usage;     /* by UsageKind, for the command to fill in; or NULL */
} StepRun;

RunEnd step_command_run(const StepRun *command, StepResult *result, GError **error);
