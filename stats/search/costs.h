/* What a run and a change of point take on this rig, measured from its runs. */
#pragma once
#include "stats/search/run.h"

typedef struct {
    double seconds;
    uint64_t count;
} Mean;

/* The time outside test steps is kept by how the run came to its point, so that what a visit adds
 * shows whichever steps it goes into. Starts as zeros. */
typedef struct {
    Mean testing;
    Mean other[ARRIVAL_COUNT];
    uint64_t runs, builds, returns; /* lab faults and retries included */
    double seconds, build_seconds;  /* of all workers together */
} Costs;

void costs_add(Costs *costs, const SearchRun *run);

/* Both are 0 until measured. An arrival that is not yet measured costs as the next dearer one. */
double costs_run_seconds(const Costs *costs);
double costs_arrival_seconds(const Costs *costs, Arrival arrival);
