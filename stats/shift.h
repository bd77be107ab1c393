/* Did a number move between two sides? Rank methods, which assume no distribution. */
#pragma once
#include "stats/correction.h"
#include "stats/interval.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    double number;
    uint64_t group; /* only runs of one group are set against each other: a board, or a round */
    uint64_t block; /* in a shuffled round, the runs that took one place together */
    bool is_new;
} ShiftRun;

typedef struct {
    Hypothesis test;   /* two-sided; it allows for `drift` */
    double plain_p;    /* without that allowance */
    double shift;      /* new minus old, as Hodges and Lehmann estimate it; NaN with no pair */
    Interval interval; /* infinite if there are too few runs */
    double drift;      /* how far the rig was seen to move by itself */
    double rise;       /* along one stored side, significant or not */
} Shift;

/* For blocks whose sides were shuffled within each group. The p-value comes from that shuffle, so
 * it holds whatever the rig does. Both functions take the runs in any order of groups and sides. */
Shift shift_of_shuffled(const ShiftRun *runs, size_t count, double alpha);

/* For sides that ran apart, each given in the order that it ran. Neighbouring runs count as one,
 * and if they are more alike than chance allows, the shift must also exceed the rig's drift. */
Shift shift_of_stored(const ShiftRun *runs, size_t count, double alpha);
