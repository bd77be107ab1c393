/* The driver of `bisect`. */
#pragma once
#include "src/engine/loop.h"

/* Begins the session and searches until there is an answer or a reason to stop. */
LoopEnd bisect_run(Session *session, GError **error);
