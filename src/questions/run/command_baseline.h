/* `run --baseline`: reads the baseline into the settings of the run. */
#pragma once
#include "src/engine/session.h"

extern const Option baseline_flags[];

/* Call it before the session begins. A resumed run keeps its baseline unless another is given. */
bool baseline_attach(Session *session, const json_t *given, GError **error);
