/* The driver of `order`. */
#pragma once
#include "src/engine/loop.h"

/* Begins the session and runs the search. `listed` is the suite that `--tests` gives; or NULL. */
LoopEnd order_run(Session *session, json_t *listed, GError **error);
