/* The driver of `replay`: the session's steps, once on the artifacts of each chosen iteration of
 * another report. The new iterations keep the numbers of the old. */
#pragma once
#include "src/engine/loop.h"

/* Begins the session and runs it, with no boards. */
LoopEnd replay_run(Session *session, const Report *original, GError **error);
