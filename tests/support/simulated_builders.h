/* The build hosts of a simulated search whose builds are shared. Time is in runs. */
#pragma once
#include "stats/search/builders.h"

typedef struct SimulatedBuilders SimulatedBuilders;

/* `broken` is by point, or NULL. There is one host if the search has no builders. */
SimulatedBuilders *simulated_builders_new(Search *search, const bool *broken);
void simulated_builders_free(SimulatedBuilders *builders);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SimulatedBuilders, simulated_builders_free)

/* Has a worker's build made, unless it is under way or every host is at work for a worker. */
void simulated_builders_demand(SimulatedBuilders *builders, SearchBuild build, double now);

/* Drops the builds that have lost their worth, and gives idle builders new ones. */
void simulated_builders_speculate(SimulatedBuilders *builders, double now);

/* When the next build ends; infinite if none is under way. */
double simulated_builders_next_end(const SimulatedBuilders *builders);

/* Ends that build, and returns it. */
SearchBuild simulated_builders_finish(SimulatedBuilders *builders);
