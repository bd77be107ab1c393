/* Shows that a failure needs each item of a set, whatever the rig does. No I/O.
 *
 * This is the bet of confirmation.h, with a die in place of the coin. For each block of runs, the
 * die picks the candidate or one of its rivals, which are the candidate without an item. Each rival
 * has a score of its own, from the blocks that fell on it or on the candidate. If that rival fails
 * as often as the candidate, its score is a fair bet, even where the rig bursts or drifts. A
 * candidate is confirmed once every score has reached 1 / alpha, so one with a spare item needs
 * that item's score to get there by luck. The stakes of all candidates add up to at most 1. */
#pragma once
#include "stats/search/run.h"
#include "stats/search/subset/set.h"

typedef struct Necessity Necessity;

Necessity *necessity_new(double alpha);
void necessity_free(Necessity *necessity);

/* The chance that the die picks the candidate, among so many rivals. */
double necessity_candidate_share(uint64_t rivals);

typedef struct {
    Counts counts; /* of its finished blocks */
    double p;
    bool is_shown;
} RivalScore;

/* For a rival, or with NULL for the candidate's own counts. */
RivalScore necessity_score(const Necessity *necessity, const TestSet *candidate,
                           const TestSet *rival);

/* For a finished block that fell on `drawn`, which is the candidate or a rival. */
void necessity_record(Necessity *necessity, const TestSet *candidate, const GPtrArray *rivals,
                      const TestSet *drawn, const Bet *bet, Counts counts);
