/* The driver of `transitions`. */
#pragma once
#include "src/engine/loop.h"

/* Begins the session and runs it. Its header names "old" and "new". */
LoopEnd transitions_run(Session *session, GError **error);
