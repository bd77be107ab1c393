/* The strategy of `bisect --metric` and `transitions --metric`. No I/O. Replaying the runs in their
 * order rebuilds it.
 *
 * `bisect` is the search for one step. `transitions` then searches the stretches on both sides of
 * each step in the same way, with the runs that they already have. */
#pragma once
#include "stats/search/levels/earlier.h"
#include "stats/search/levels/finding.h"

enum { LEVEL_BISECT_SAMPLES = 6, LEVEL_TRANSITIONS_SAMPLES = 15 };

typedef struct {
    LevelContext context;
    GArray *runs;    /* of SearchRun: all that gave no lab fault, in order */
    bool only_clean; /* clean builds contradicted the incremental ones, which count no more */
    GPtrArray *open; /* of LevelStep: those still searching, or the only one */

    LevelEarlier earlier; /* add to its runs before the first fresh one */

    /* Private. */
    LevelStep *whole;    /* with every run, and never judged */
    GArray *settled;     /* of LevelFinding */
    GHashTable *tallies; /* by point */
} LevelStrategy;

/* Becomes the strategy of `search`, which frees it. */
LevelStrategy *level_strategy_new(Search *search, const LevelOptions *options);

/* A new array of LevelFinding, oldest first. For one step, it has one. For every step, there is one
 * for each stretch of the line, and a creep is a LEVEL_GRADUAL. */
GArray *level_strategy_findings(LevelStrategy *strategy);

/* For the levels, differences and noise of the whole history. */
const LevelStep *level_strategy_whole(LevelStrategy *strategy);
