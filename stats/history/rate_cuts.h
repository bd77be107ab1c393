/* Where the failure rates of a suite's cases changed, by Fisher's test at every possible place. */
#pragma once
#include "stats/counts.h"
#include "stats/history/segments.h"

typedef struct {
    size_t cases, most_points;
    /* Writes a case's points in order, none of them empty, and returns how many it has. */
    size_t (*load)(size_t index, Counts *points, void *context);
    void *context;
} RateSuite;

/* For each case, a GArray of SeriesCut, with `p` corrected for the number of cases as well. `alpha`
 * is the chance of any false change in the whole suite. Failures that come in bursts, in a case or
 * across the suite, count for less: `burstiness` is set to the suite's factor, which is 1 for none.
 */
GPtrArray *rate_cuts_find(const RateSuite *suite, double alpha, double confidence,
                          double *burstiness);
