/* The strategy of `bisect --revert`: does NEW, with the culprit reverted, fail like the commits
 * without the culprit? It runs both in the randomised blocks of confirmation.h. No I/O. */
#pragma once
#include "stats/search/confirmation.h"

/* The points of its search. The first is only run as a control. */
enum { REVERSAL_PARENT, REVERSAL_REVERTED, REVERSAL_NEW, REVERSAL_POINTS };

typedef enum {
    REVERSAL_UNFINISHED,
    REVERSAL_CURES,
    REVERSAL_HELPS, /* it differs from NEW the right way, but the old rate was not shown */
    REVERSAL_DOES_NOT_CURE,
    REVERSAL_UNCLEAR, /* after many more runs than a cure would take to show */
    REVERSAL_DOES_NOT_BUILD,
    REVERSAL_UNTESTABLE,     /* either point, for any other reason */
    REVERSAL_DOES_NOT_APPLY, /* for the caller, when there is nothing to run */
} ReversalOutcome;

typedef struct Reversal Reversal;

/* Becomes the strategy of `search`, which frees it. `sides` are the runs that the bisection made
 * without and with the culprit. */
Reversal *reversal_new(Search *search, const Counts sides[2], double confidence);

/* What a search for a number has found, in the number's unit. */
typedef struct {
    double at_new, step;  /* NEW's level, and what the culprit added */
    double noise, layout; /* standard deviations; 0 if there is none */
} ReversalLevels;

/* The same for a number: does the revert take the culprit's step back? */
Reversal *reversal_new_for_levels(Search *search, ReversalLevels levels, double confidence);
/* The median of a point's values; NaN without any. */
double reversal_level(const Reversal *reversal, size_t point);

ReversalOutcome reversal_outcome(const Reversal *reversal);

/* The reverted commit first, then NEW. */
ConfirmedPair reversal_runs(const Reversal *reversal);
