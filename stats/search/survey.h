/* A strategy that runs each point so many times, in order and on one worker, since boards may
 * differ. It passes over a point that cannot be tested. No I/O. */
#pragma once
#include "stats/search/search.h"

/* Becomes the strategy of `search`, which frees it. */
void survey_start(Search *search, uint64_t runs_each);
