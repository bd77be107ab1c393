/* Tells the bug's failures from those that a condition made up. */
#pragma once
#include "src/questions/provoke/state.h"

enum { FRESH = 2, STAGES = 3 }; /* indices of TimedRuns */

TimedRuns timed_runs_sum(const TimedRuns runs[STAGES]);

/* The failed case and its message, or else the failed step's; masked and interned. */
const char *failure_signature(const Iteration *iteration, const char *case_glob, bool *timed_out);

/* Gives each failure its kind, and each arm its counts and its obstacle. */
void failures_judge(ProvokeState *state);
