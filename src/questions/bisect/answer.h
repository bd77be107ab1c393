/* The answer of `bisect` as one JSON object. docs/bisect.md lists its keys. */
#pragma once
#include "src/questions/bisect/state.h"

/* What is known so far, without logs or lists of commits. */
json_t *bisect_standing(Bisection *bisection);

/* The standing of a report, with the logs that explain it. */
json_t *bisect_answer(const Report *report, GError **error);
