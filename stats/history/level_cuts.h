/* Where the level of a measurement changed. Outliers, and noise that drifts, are allowed for. */
#pragma once
#include "stats/history/segments.h"

/* With fewer values the noise is unknown, and no change is found. */
enum { LEVEL_CUTS_FEWEST = 8 };

/* Of SeriesCut. `alpha` is the chance of any false change in this series. */
GArray *level_cuts_find(const double *values, size_t count, double alpha, double confidence);
