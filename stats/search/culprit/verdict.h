/* When a culprit search may stop, and if it may not, what it lacks. */
#pragma once
#include "stats/search/culprit/belief.h"

typedef enum {
    CULPRIT_NEEDS_NOTHING,
    CULPRIT_NEEDS_ENDS,         /* there is little sign of any change */
    CULPRIT_NEEDS_LOCATION,     /* the posterior is still spread out */
    CULPRIT_NEEDS_WAY_IN,       /* the suspects are known, but no commit among them has run yet */
    CULPRIT_NEEDS_SIGNIFICANCE, /* the table is too small */
    CULPRIT_NEEDS_LOOK, /* the ends may have to be run, to see that they are like their sides */
} CulpritNeed;

typedef struct {
    CulpritStatus status;
    CulpritNeed need;
    size_t target;    /* the commit that is the way in */
    double shortfall; /* nats of evidence that significance lacks */
    bool unexplained;
    bool lacks_step;
} CulpritVerdict;

CulpritVerdict culprit_judge(const CulpritBelief *belief, const CulpritOptions *options);

/* The group whose table is the top group's with its rows swapped, or NO_POINT. On parallel
 * branches, a rise on one looks like a fall on the other until a commit with both or neither runs.
 */
size_t culprit_mirror(const CulpritBelief *belief);

/* The exact test of the best candidate's table, stratified by board. */
double culprit_p_value(const CulpritBelief *belief);

/* The largest difference of rates that the runs of two commits leave possible. */
double culprit_possible_change(Counts older, Counts newer, double confidence);

/* How far the runs are from showing a change: negative once the search should turn to the ends. */
double culprit_sign_of_change(const CulpritBelief *belief);

bool culprit_nears_no_change(const CulpritEvidence *evidence, const CulpritOptions *options);
