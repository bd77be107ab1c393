/* A last look at the ends, for a second step or a revert that the search has passed by. */
#pragma once
#include "stats/search/culprit/belief.h"

/* Whether END fails at another rate than the rest of its side of the best candidate. */
bool culprit_end_stands_apart(const CulpritBelief *belief, size_t end);

/* Whether it seems to, but a spell of the rig would explain that too. */
bool culprit_end_needs_control(const CulpritBelief *belief, size_t end);

/* Whether END must run before the best candidate is named, to show that it is like its side. That
 * is asked of NEW, and of an end that has the candidate or should fail more. */
bool culprit_end_needs_run(const CulpritBelief *belief, size_t end);

/* Whether END is worth a run beyond that, to look for a second step. */
bool culprit_end_wants_run(const CulpritBelief *belief, CulpritLook look, size_t end);

/* Whether END stands apart from its side of the best candidate, and is more like the other side. */
bool culprit_end_undoes_change(const CulpritBelief *belief, size_t end);

/* Whether the runs of two ends show by themselves that their rates differ. */
bool culprit_ends_differ(Counts older, Counts newer);
