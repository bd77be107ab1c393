/* What a run and a change of commit take on this rig, measured from its iterations. */
#pragma once
#include "src/model/iteration.h"

typedef struct {
    double seconds;
    uint64_t count;
} Mean;

/* The time outside test steps is kept by how the iteration came to its commit, so that what a
 * visit adds shows whichever steps it goes into. */
typedef struct {
    Mean testing;
    Mean staying, moving, starting; /* starting: a worker's first build, which is a full one */
    uint64_t builds;
    double seconds; /* of everything */
} Costs;

void costs_add(Costs *costs, const Iteration *like, uint64_t count, bool reached_tests);

/* Both are 0 until measured. */
double costs_run_seconds(const Costs *costs);
double costs_switch_seconds(const Costs *costs);
