/* Seeded comparisons on simulated rigs, through the strategy, samples and tests of the commands. */
#pragma once
#include "tests/support/noise.h"

#include <stdint.h>

typedef enum {
    COMPARE_RUNNING,  /* `compare` runs both sides */
    COMPARE_STORED,   /* `compare` of two runs, made one after the other */
    COMPARE_BASELINE, /* the second run has the first as its baseline */
    COMPARE_COUNTS,   /* `compare` of the two runs' counts: Fisher's test alone */
} CompareWay;

typedef struct {
    CompareWay way;
    NoiseKind noise; /* NOISE_KINDS for a rig with random parameters */
    double rates[2];
    uint64_t runs; /* a side */
    size_t boards;
    double switch_cost;
} CompareTrial;

/* Shares of the comparisons. */
typedef struct {
    double regressions, improvements, blind, clustered;
    double new_runs; /* the mean, of which a baseline may save some */
} CompareShares;

CompareShares simulate_comparisons(CompareTrial trial, unsigned count);
