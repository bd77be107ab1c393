/* What a run and a change of point take on this rig, measured from its runs. */
#pragma once
#include "stats/search/run.h"

typedef struct {
    double seconds;
    uint64_t count;
} Mean;

/* Sums for fitting a line. */
typedef struct {
    double n, x, y, xx, xy;
} LineFit;

/* The time outside test steps is kept by how the run came to its point, so that what a visit adds
 * shows whichever steps it goes into. Starts as zeros. */
typedef struct {
    Mean testing;
    Mean other[ARRIVAL_COUNT];
    LineFit by_distance; /* of incremental builds: the log of the time on the log of the distance */
    uint64_t runs, builds, returns; /* lab faults and retries included */
    double seconds, build_seconds;  /* of all workers together */
} Costs;

void costs_add(Costs *costs, const SearchRun *run);

/* For a run whose build was made on top of one that many points away. */
void costs_add_distance(Costs *costs, const SearchRun *run, size_t distance);

/* How an incremental build over that distance compares in time with the usual one so far. */
double costs_distance_factor(const Costs *costs, size_t distance);

/* Both are 0 until measured. An arrival that is not yet measured costs as the next dearer one. */
double costs_run_seconds(const Costs *costs);
double costs_arrival_seconds(const Costs *costs, Arrival arrival);
