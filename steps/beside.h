/* Runs a step's command beside others, on a thread of its own: a background step, or one more copy
 * of a test. Its output is kept, and not shown. */
#pragma once
#include "steps/command.h"

typedef struct Beside Beside;

/* With `until_ended`, the command and its whole family last until beside_finish(). */
Beside *beside_start(const StepRun *command, bool until_ended, GError **error);

/* Waits for it and frees it. Its result replaces what `result` says if it is a background step, or
 * if it is a copy that did worse. */
RunEnd beside_finish(Beside *beside, StepResult *result, GError **error);
