/* Chooses the runs that find every change of a failure rate in the least rig time. No I/O.
 * It first screens commits spread over the line, since ends that agree may hide changes, and then
 * runs wherever a change is suspected until it is pinned to one commit or ruled out. */
#pragma once
#include "stats/search/changes/evidence.h"
#include "stats/search/search.h"

enum { RATE_DEFAULT_SAMPLES = 15 };

/* Becomes the strategy of `search`, whose graph is a line from 0. It screens `samples` commits
 * between the ends. Borrows `evidence`, and adds each run to it. */
void rate_strategy_start(Search *search, RateEvidence *evidence, size_t samples);

/* Whether the screening is complete. */
bool rate_screening_is_done(const RateEvidence *evidence, size_t samples);
