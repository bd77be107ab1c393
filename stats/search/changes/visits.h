/* The runs of one commit, by visit: those that followed one flash. On a rig that bursts, drifts or
 * differs from flash to flash, the runs of a visit resemble each other, and so say less. */
#pragma once
#include "stats/search/run.h"

#include <glib.h>

typedef struct {
    size_t board;
    bool is_clean;
    Counts counts;
    uint64_t switches; /* from a pass to a failure, or back */
    Reading last;
} RateVisit;

/* Adds a pass or a failure to an array of RateVisit. */
void visits_add(GArray *visits, const SearchRun *run);

/* NULL if the board has made none. */
RateVisit *visits_latest(GArray *visits, size_t board);

/* How many independent runs a visit is worth, if its runs have that correlation. */
static inline double visit_worth(double runs, double correlation)
{
    return runs / (1 + MAX(runs - 1, 0) * correlation);
}

typedef enum { VISITS_INCREMENTAL = 1, VISITS_CLEAN = 2, VISITS_ALL = 3 } VisitKinds;

/* Counts in which each visit has only its worth. */
typedef struct {
    double runs, failed;
} WeighedRuns;

WeighedRuns visits_weigh(const GArray *visits, size_t board, VisitKinds kinds, double correlation);

/* Pearson's statistic between visits that ought to agree. Starts as zeros. */
typedef struct {
    double statistic, freedom;
    double per_correlation; /* what a correlation of 1 would add to the statistic */
} VisitScatter;

/* Compares the visits of each board and kind of build among themselves. */
void visit_scatter_add(VisitScatter *scatter, const GArray *visits, size_t n_boards,
                       VisitKinds kinds);

/* Between two runs of a visit; 0 unless the visits differ clearly more than by chance. */
double visit_scatter_correlation(const VisitScatter *scatter);

/* The runs test of Wald and Wolfowitz, summed over visits. It shows bursts before any commit has
 * had a second visit, and stale builds cannot mislead it. Starts as zeros. */
typedef struct {
    double switches, expected, variance;
} VisitStreaks;

void visit_streaks_add(VisitStreaks *streaks, const GArray *visits);

/* Between one run and the next; 0 unless failures come together more than by chance. */
double visit_streaks_correlation(const VisitStreaks *streaks);

/* The p-value for the commit failing at the same rate whether or not it is built clean. */
double visits_p_by_build(const GArray *visits, size_t n_boards, double correlation);
