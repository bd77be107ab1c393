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
    /* For stored runs. */
    bool boards_differ; /* each board has its own bursts, drift and flash */
    uint64_t flashes;   /* of each side, as when it is resumed or merged; 0 for one */
    /* Boots that hang: on each side, and on top of that by a rig of this kind. */
    double hangs[2];
    NoiseKind hang_noise;
    bool retries_boots; /* a hang times out and the next trial works; else it aborts */
} CompareTrial;

/* Shares of the comparisons. */
typedef struct {
    double regressions, improvements, blind, clustered;
    double lab_broke; /* it stopped on lab faults, and gave no verdict */
    double new_runs;  /* the mean, of which a baseline may save some */
} CompareShares;

CompareShares simulate_comparisons(CompareTrial trial, unsigned count);
