/* The builders of a search, and the workers that wait for them. Builders only fill the cache: first
 * with what a worker waits for, and then with what the search is likeliest to need. Without
 * --builders there is still one, which only works on demand.
 *
 * All calls come from the loop's thread, but for build_crew_await(). */
#pragma once
#include "reports/count/search_state.h"
#include "src/engine/builder.h"

typedef struct BuildCrew BuildCrew;

/* Borrows the shop. `n_workers` counts those that test; the builders' indices follow theirs. */
BuildCrew *build_crew_new(BuildShop *shop, size_t n_workers, size_t n_builders);
void build_crew_free(BuildCrew *crew);

/* Before a loop: makes that search share its builds, and tells it what the cache has. */
void build_crew_join(BuildCrew *crew, SearchState *state);

/* From now on each worker builds for itself, beginning with those that wait. `why` is never freed.
 */
void build_crew_quit(BuildCrew *crew, const char *why);

/* Whether a build has turned out to work only where it was made. The search then shares no more
 * builds, and a worker that waits for one gets `bound`. */
bool build_crew_has_quit(const BuildCrew *crew);

/* For the driver of that loop. */
Helpers build_crew_helpers(BuildCrew *crew);

/* The worker will need this build. Asking early keeps a builder from starting on another. */
void build_crew_ask(BuildCrew *crew, size_t worker, BuildOrder order);

/* On the worker's thread: waits for what it asked for, or asks again if what it got was damaged.
 * A build's steps, and so its failure, go to only one of the workers that wait. */
BuildResult build_crew_await(BuildCrew *crew, const Worker *worker, BuildOrder order);

/* The worker's run is over, so a builder that has stood aside for it may go on. */
void build_crew_note_run(BuildCrew *crew, size_t worker);

/* How many builds have run to their end since the last call. */
uint64_t build_crew_take_count(BuildCrew *crew);
