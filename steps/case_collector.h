/* Gathers the per-case results of one trial of a test step, and lets them judge it. */
#pragma once
#include "steps/command.h"
#include "steps/result_watch.h"

/* Call it before the command, whose environment it may add to. `*watch` is left NULL unless the
 * results are to come in files. */
bool case_collector_begin(const StepRun *run, char ***env, ResultWatch **watch, GError **error);

/* Call it after step_judge(). */
bool case_collector_end(const StepRun *run, const ResultWatch *watch, char **env, StepResult *step,
                        GError **error);
