/* The randomisation test for blocks of runs whose sides were shuffled within rounds. If the sides
 * are alike, any other shuffle would have seen the same blocks. So it holds whatever the rig does.
 * With one round of single runs, and as many a side, it is Fisher's test. */
#pragma once
#include "stats/correction.h"
#include "stats/counts.h"

#include <stdbool.h>

typedef struct {
    uint64_t round;
    bool is_new;
    Counts counts; /* not empty */
} ShuffledBlock;

/* Two-sided. The blocks of a round must be next to each other. `is_rise` tells which way the
 * new side differs. */
Hypothesis randomised_test(const ShuffledBlock *blocks, size_t count, bool *is_rise);
