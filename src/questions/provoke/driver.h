#pragma once
#include "src/engine/loop.h"

/* Begins the session, and looks for a condition: at HEAD, or between the header's two ends. */
LoopEnd provoke_run(Session *session, GError **error);
