/* The result files of one trial: what this trial wrote, told from what was already there. */
#pragma once
#include "src/model/iteration.h"
#include "steps/parsers/results.h"

typedef struct ResultWatch ResultWatch;

/* Call it before the command. Patterns are relative to `dir` (NULL: ours), and may use the
 * variables of `env`. Fails if one is unset, or if a step that is running elsewhere writes the same
 * files. */
ResultWatch *result_watch_new(const json_t *patterns, const char *dir, char **env, GError **error);
void result_watch_free(ResultWatch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ResultWatch, result_watch_free)

/* Parses the new files (`format` may be NULL), and attaches them to the step. Missing and stale
 * ones are gaps. Fails only if the spool does. */
bool result_watch_read(const ResultWatch *watch, const ResultFormat *format, Spool *spool,
                       StepResult *step, Results *results, GError **error);
