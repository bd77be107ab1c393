/* A strategy that runs each point so many times, on one worker, since boards may differ. The
 * points of a group take turns, so that the rig's moods fall on all of them. It passes over a point
 * that cannot be tested. No I/O. */
#pragma once
#include "stats/search/search.h"

/* As many as a worker keeps built. */
enum { SURVEY_GROUP = SEARCH_TREES };

/* Becomes the strategy of `search`, which frees it. */
void survey_start(Search *search, uint64_t runs_each);
