/* What a step's last attempt means. */
#pragma once
#include "src/model/iteration.h"
#include "steps/step.h"

/* As Automake, git bisect and POSIX shells use them. */
enum { EXIT_SKIPPED = 77, EXIT_UNTESTABLE = 125, EXIT_NOT_EXECUTABLE = 126, EXIT_NOT_FOUND = 127 };

/* Sets the result's verdict, outcome and reason. `*fail_line`, which starts as NULL, gets the first
 * line that `fail-on` matches; the caller frees it. Fails only if the log cannot be read. */
bool step_judge(const Step *step, StepResult *result, char **fail_line, GError **error);
