/* The answer of `transitions --rates`. */
#pragma once
#include "src/questions/transitions/state_rates.h"

/* docs/transitions.md lists the keys. */
json_t *rates_answer(const Report *report, GError **error);
