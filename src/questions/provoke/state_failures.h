/* Tells the bug's failures from those that a condition made up. */
#pragma once
#include "src/questions/provoke/state.h"

enum { FRESH = 2, STAGES = 3 }; /* indices of TimedRuns */

TimedRuns timed_runs_sum(const TimedRuns runs[STAGES]);

typedef struct {
    const char *text; /* the failed case and its message, or else the step's; masked and interned */
    bool timed_out;
    bool is_silent; /* it printed nothing that passes do not, so any bug could have made it */
} Signature;

/* `usual_lines` is a set that owns its texts: the masked lines that passes have printed. */
Signature failure_signature(const Iteration *iteration, const char *case_glob,
                            GHashTable *usual_lines);
void usual_lines_add(GHashTable *usual_lines, const Iteration *pass);

/* Whether it took less time than the mean pass under that condition, plus a standard deviation.
 * Plain passes stand in until it has some of its own. */
bool failure_is_quick(const ProvokeState *state, const ArmLog *log, double seconds);

/* Why the failures under a condition may not be the user's bug. */
BugDoubt failures_doubt(const ProvokeState *state, const ArmLog *best);

/* Gives each failure its kind, and each arm its counts and its obstacle. */
void failures_judge(ProvokeState *state);
