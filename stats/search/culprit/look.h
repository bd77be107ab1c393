/* A last look at the ends, for a second step that the search has passed by. */
#pragma once
#include "stats/search/culprit/belief.h"

/* Whether END fails at another rate than the rest of its side of the best candidate. */
bool culprit_end_stands_apart(const CulpritBelief *belief, size_t end);

/* Whether END is worth another run, by a worker that IS_BUILT there or one that would switch. */
bool culprit_end_wants_run(const CulpritBelief *belief, const CulpritOptions *options, size_t end,
                           bool is_built);

/* Whether END stands apart from its side of the best candidate, and is more like the other side. */
bool culprit_end_undoes_change(const CulpritBelief *belief, size_t end);

/* Whether the runs of two ends show by themselves that their rates differ. */
bool culprit_ends_differ(Counts older, Counts newer);
