/* Weighs a change of failure rate against a burst of failures, for a stretch that is too short for
 * its bursts to be measured. */
#pragma once
#include "stats/history/segments.h"

enum { BURST_ODDS_MOST_RUNS = 1000 }; /* with more, the likelihoods would not fit in a double */

/* The Bayes factor for one step somewhere between those points, over one level throughout. Under
 * both the rig may be steady, or have bursts of a few common lengths and strengths. */
double burst_odds(const Segmenter *series, size_t from, size_t to);
