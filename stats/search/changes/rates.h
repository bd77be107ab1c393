/* Chooses the runs that find every change of a failure rate in the least rig time. No I/O.
 * It first screens commits spread over the line, since ends that agree may hide changes, and then
 * runs wherever a change is suspected until it is pinned to one commit or ruled out. */
#pragma once
#include "stats/search/changes/evidence.h"
#include "stats/search/strands.h"

enum { RATE_DEFAULT_SAMPLES = 15 };

typedef struct {
    size_t n_workers;
    size_t samples;     /* commits to screen between the ends */
    double switch_cost; /* what moving a worker to another commit costs, in runs */
} RateOptions;

typedef struct RateSearch RateSearch;

/* Borrows `evidence`, to which the caller adds the result of each run. */
RateSearch *rate_search_new(RateEvidence *evidence, const RateOptions *options);
void rate_search_free(RateSearch *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RateSearch, rate_search_free)

void rate_search_set_switch_cost(RateSearch *search, double runs);

/* The commit that an idle worker should run next; `built` is the one it has, or NO_COMMIT.
 * NO_COMMIT if there is nothing for it now. The search is over when every worker is told so with
 * no run in between. */
size_t rate_search_next(RateSearch *search, size_t worker, size_t board, size_t built);

/* Call when a worker's run has ended, with or without a result. */
void rate_search_finish(RateSearch *search, size_t worker);

/* Frees the runs promised to a worker that has stopped. */
void rate_search_drop(RateSearch *search, size_t worker);

/* Whether the screening is complete. */
bool rate_screening_is_done(const RateEvidence *evidence, size_t samples);
