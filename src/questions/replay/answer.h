/* How a replay's verdicts differ from the original's. */
#pragma once
#include "reports/count/selection.h"

/* Makes run_answer()'s object that of a replay: see docs/replay.md for the keys. */
bool replay_answer_add(json_t *answer, const Report *report, const Selection *selection,
                       GError **error);
