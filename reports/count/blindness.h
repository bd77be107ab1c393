/* Finding no regression is a pass only if one could have been seen. */
#pragma once
#include "reports/count/comparison.h"
#include "stats/correction.h"

/* Sets `blindness` and `suspects_rig`. `family` is all that the comparison has corrected together.
 */
void blindness_find(Comparison *comparison, const Hypothesis *family, size_t count);
