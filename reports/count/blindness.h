/* Finding no regression is a pass only if one could have been seen. */
#pragma once
#include "reports/count/comparison.h"
#include "stats/correction.h"

/* A sentence on why the comparison could have missed one; or NULL. `family` is all that it has
 * corrected together. */
char *blindness_find(const Comparison *comparison, const Hypothesis *family, size_t count);
