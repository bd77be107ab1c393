/* The driver of `run`: the same trial, in the user's own folder, until there are enough. */
#pragma once
#include "src/engine/loop.h"

/* Begins the session and runs it. Reads the options "iterations" and "git-clean". A yield in the
 * last iteration wanted ends as LOOP_DONE. */
LoopEnd repeat_run(Session *session, GError **error);
