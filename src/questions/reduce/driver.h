#pragma once
#include "src/engine/loop.h"
#include "src/space/items.h"

/* Runs the search of a session whose header says where its items come from. */
LoopEnd reduce_run(Session *session, const Items *items, GError **error);
