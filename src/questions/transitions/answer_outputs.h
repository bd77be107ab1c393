/* The answer of `transitions` when it compares outputs. docs/transitions.md lists the keys. */
#pragma once
#include "src/questions/transitions/state_outputs.h"

/* Settled, with all of the report in it. */
Survey *survey_of_report(const Report *report, GError **error);

/* The survey's search is of no further use afterwards. */
json_t *output_answer(const Report *report, Survey *survey, GError **error);
