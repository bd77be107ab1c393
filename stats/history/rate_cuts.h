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

typedef struct {
    /* For each case, a GArray of SeriesCut, with `p` corrected for the number of cases as well. */
    GPtrArray *cuts;
    /* For each case: it ends with significantly more failures, but they may be a burst. */
    bool *may_have_risen;
    /* Failures that come in bursts count for less. This is the suite's factor, and 1 for none. */
    double burstiness;
} RateCuts;

/* `alpha` is the chance of any false change in the whole suite. */
RateCuts *rate_cuts_find(const RateSuite *suite, double alpha, double confidence);
void rate_cuts_free(RateCuts *found);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RateCuts, rate_cuts_free)
