/* Gathers the per-case results of one trial of a test step, and lets them judge it. */
#pragma once
#include "steps/command.h"
#include "steps/parsers/results.h"

typedef struct CaseCollector CaseCollector;

/* Call it before the command, whose environment it may add to. */
CaseCollector *case_collector_begin(const StepRun *run, char ***env, GError **error);
void case_collector_free(CaseCollector *collector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CaseCollector, case_collector_free)

/* Call it after step_judge(). */
bool case_collector_end(CaseCollector *collector, char **env, StepResult *step, GError **error);

/* Moves the cases to the step and judges it by them, and by the verdict that it already has. A
 * failure that `is_explained` by cases does not outlast them when a report leaves them out. */
void step_take_results(StepResult *step, Results *results, bool is_explained);
