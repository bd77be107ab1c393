/* Gathers the per-case results of one trial of a test step, and lets them judge it. */
#pragma once
#include "steps/command.h"
#include "steps/parsers/results.h"

typedef struct Harvest Harvest;

/* Call it before the command, whose environment it may add to. */
Harvest *harvest_begin(const StepRun *run, char ***env, GError **error);
void harvest_free(Harvest *harvest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Harvest, harvest_free)

/* Call it after step_judge(). */
bool harvest_end(Harvest *harvest, char **env, StepResult *step, GError **error);

/* Moves the cases to the step and judges it by them, and by the verdict that it already has. A
 * failure that `is_explained` by cases does not outlast them when a report leaves them out. */
void step_take_results(StepResult *step, Results *results, bool is_explained);
