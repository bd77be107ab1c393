/* Runs a step that has a command: its trials, and the recovery between them. */
#pragma once
#include "src/model/condition.h"
#include "steps/conditions/naps.h"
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
    const Condition *condition;  /* NULL if there is none, or it is not for this step */
    unsigned copy;               /* from 1 for a test under a condition, else 0 */
    const int *end_fd;           /* of a background step: see Process */
    double *ended_at;            /* gets that of its ProcessResult; or NULL */
    const NapsWatch *naps_watch; /* of a test under naps */
    bool has_background;         /* a background step is running */

    /* The rest is private. */
    Spool *stderr_copy;
    struct Pauser **pauser;
    const char *napping; /* the program that is being started with naps; or NULL */
    bool *was_held_up;   /* by our suspension, in its latest attempt */
    double *usage;       /* by UsageKind, for the command to fill in; or NULL */
} StepRun;

RunEnd step_command_run(const StepRun *command, StepResult *result, GError **error);
