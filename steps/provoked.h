/* Runs a test step under its iteration's condition. */
#pragma once
#include "steps/command.h"

/* As step_command_run(). With copies, the result is that of one that failed, if any did. */
RunEnd provoked_run(const StepRun *command, StepResult *result, GError **error);

/* Why the test cannot run as several copies at once; or NULL. */
const char *provoked_copies_obstacle(const Step *step);

/* Whether the condition makes sense for these steps. */
bool provoked_check(const Pipeline *pipeline, const Condition *condition, GError **error);
