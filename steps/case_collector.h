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
