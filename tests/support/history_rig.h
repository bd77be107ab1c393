/* Simulated histories, for the tests and the benchmark of stats/history. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Shares of the histories tried. */
typedef struct {
    double noticed; /* with any change */
    double doubted; /* with none, but with a last rise that may be a burst */
    double near;    /* with one within 10 points of the true one */
    double held;    /* of those noticed: with a range that holds the true one */
    double seconds; /* for each history */
} HistoryScore;

typedef enum { BURSTS_NONE, BURSTS_OF_CASES, BURSTS_OF_SUITE, BURSTS_OF_FIRST } HistoryBursts;

/* Zeros give the usual ones: 5% of the time, for 5 points on average, half of the passes fail. */
typedef struct {
    double share, length, strength;
} BurstShape;

/* The first case changes at `at` if its two rates differ. The others fail steadily, at 1 to 20%. */
typedef struct {
    size_t cases, points, at;
    double before, after, alpha;
    HistoryBursts bursts;
    BurstShape shape;
} RateScene;

HistoryScore history_rig_rates(RateScene scene, size_t histories, uint32_t seed);

/* 1,000 values with a standard deviation of 1, and a step in the middle. */
typedef struct {
    double step, correlation;
    double outliers; /* the share of values that are 10 too high */
} LevelScene;

HistoryScore history_rig_levels(LevelScene scene, size_t histories, uint32_t seed);
