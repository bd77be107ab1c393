/* The commits that a search for changes of failure rate screens. Stored results help to choose
 * them, but are never evidence: they may be of another rig, or of stale builds. */
#pragma once
#include "stats/search/changes/evidence.h"

/* Returns commits, as size_t and in order: the ends, and both sides of each change that `stored`
 * shows. Whatever that holds, no gap is wider than among `n_even` commits spread evenly.
 * `stored` is by commit, and may be NULL. */
GArray *rate_probes_new(const RateQuestion *question, const Counts *stored, size_t n_even);
