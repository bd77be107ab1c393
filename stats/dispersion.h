/* How far failures cluster: in bursts of iterations, or among the attempts of one iteration. */
#pragma once
#include "stats/counts.h"

#include <stdbool.h>
#include <stddef.h>

/* Iterations in a row that had the same attempts. */
typedef struct {
    uint64_t length;
    Counts each;
    double rate; /* of the whole side, on their board: above 0 and below 1 */
    unsigned board;
} LikeIterations;

/* The iterations of one side, in order. */
typedef struct {
    const LikeIterations *items;
    size_t count;
} SideOrder;

/* The variance of a count of failures, over what it would be for independent attempts. It is taken
 * within the sides, so a difference between them does not add to it. Exactly 1 unless the
 * clustering is significant. The time does not grow with the lengths. */
double design_effect(const SideOrder sides[2]);

/* The part of that which comes from the attempts of one iteration. */
double attempts_effect(const SideOrder sides[2]);

/* Iterations in a row, counted from 0 among those of a SideOrder. */
typedef struct {
    uint64_t first, length;
} OddStretch;

/* The stretch that fails most clearly more often than the rest of the side, or less often: a burst,
 * or one level of a step. Its length is 0 unless that is significant, given attempts_effect() and
 * that it is one of so many `searches`. */
OddStretch odd_stretch(SideOrder side, bool fails_more, double of_attempts, size_t searches);
