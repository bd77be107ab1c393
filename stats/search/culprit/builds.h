/* Whether builds vary. A random seed, a link order or a race in `make` can give each build a rate
 * of its own, and then one build of an innocent commit differs from one of its parent. */
#pragma once
#include "stats/search/culprit/belief.h"

/* The runs of one build. */
typedef struct {
    size_t position, board;
    Counts counts;
} BuildRuns;

/* Adds runs to the board's latest build of that position, or with IS_NEW to a new one. */
void culprit_add_to_build(GArray *builds, BuildRuns runs, bool is_new);

/* Sets the belief against models in which each build draws its own rate. */
BuildDoubt culprit_weigh_builds(const CulpritBelief *belief, const GArray *builds);
