/* The failure rate of iterations by board, and by swept value. */
#pragma once
#include "reports/count/selection.h"

/* Sets "boards" and "sweep" in the answer of a run or bisection, each only if the report has any.
 */
void breakdown_add(json_t *answer, const Report *report, const Selection *selection);
