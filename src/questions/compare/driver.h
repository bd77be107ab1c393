/* The driver of `compare OLD NEW --steps`: two commits, in shuffled blocks. */
#pragma once
#include "src/engine/loop.h"

/* Begins the session and runs it. Reads "old" and "new" from the header, and the options
 * "iterations" and "block". */
LoopEnd alternate_run(Session *session, GError **error);
