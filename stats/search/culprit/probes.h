/* The few commits worth weighing as the next to run. Linear in the commits still in doubt. */
#pragma once
#include "stats/search/culprit/belief.h"

#define CULPRIT_MOST_PROBES 40

typedef struct {
    size_t count;
    size_t position[CULPRIT_MOST_PROBES];
} CulpritProbes;

/* Adds POSITION unless it is NO_POINT, untestable or already there. */
void culprit_add_probe(CulpritProbes *probes, const CulpritEvidence *evidence, size_t position);

/* Adds commits that split the posterior in many proportions, those around its peak, and the ends.
 */
void culprit_list_probes(const CulpritBelief *belief, CulpritProbes *probes);

/* Testable commits around a group; NO_POINT where there is none. */
typedef struct {
    size_t before; /* has none of the group, and as much of its rivals as can be */
    size_t inside; /* has only part of the group */
    size_t after;  /* has all of the group, and as little of its rivals as can be */
} CulpritBounds;

CulpritBounds culprit_bounds(const CulpritBelief *belief, size_t group);

/* The commit likeliest to run among those that have both ONE and ANOTHER, or neither. */
size_t culprit_alike(const CulpritEvidence *evidence, size_t one, size_t another);

/* 1 if POSITION has the best candidate, else 0. */
int culprit_side_of(const CulpritBelief *belief, size_t position);

/* The testable commit on that SIDE that is nearest to the best candidate; or NO_POINT. */
size_t culprit_nearest_on(const CulpritBelief *belief, int side);
