/* Chooses the runs that find every change of a failure rate in the least rig time. No I/O.
 * It first screens commits spread over the line, since ends that agree may hide changes, and then
 * runs wherever a change is suspected until it is pinned to one commit or ruled out. Last, it
 * confirms that commit against its parent. */
#pragma once
#include "stats/search/changes/evidence.h"
#include "stats/search/confirmation.h"

enum { RATE_DEFAULT_SAMPLES = 15 };

/* Becomes the strategy of `search`, whose graph is a line from 0. It screens `samples` commits
 * between the ends, and more where `stored` shows changes: see hints.h. Borrows `evidence`, and
 * adds each run to it. */
void rate_strategy_start(Search *search, RateEvidence *evidence, size_t samples,
                         const Counts *stored);

/* These take a search with this strategy. */
const Confirmation *rate_strategy_confirmation(const Search *search);
/* Whether it has made so many runs that it follows up no more doubts. */
bool rate_strategy_has_given_up(const Search *search);

/* Whether the change is pinned to one commit, and the coin flips bear that out. */
bool rate_change_is_named(const Search *search, const RateChange *change);

/* Whether the screening is complete. */
bool rate_screening_is_done(const Search *search);
