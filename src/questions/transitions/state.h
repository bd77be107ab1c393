/* All that a search of `transitions` knows, from its iterations alone: the same object steers the
 * search, resumes it and answers it. */
#pragma once
#include "src/questions/transitions/state_outputs.h"
#include "stats/search/changes/rates.h"

typedef struct {
    SearchState *common;
    OutputSearch *outputs; /* NULL with --rates */
    RateEvidence *rates;   /* NULL without it */
    uint64_t earlier_runs; /* stored ones, which chose the commits that --rates screens */
    GArray *busy;          /* of Interval: when a worker was, in seconds since the epoch */
} TransitionsState;

/* `flags` are the command's, and `settings` the report's. */
TransitionsState *transitions_state_new(const json_t *header, const json_t *flags,
                                        const json_t *settings, const SearchOptions *options,
                                        GError **error);
void transitions_state_free(TransitionsState *state);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TransitionsState, transitions_state_free)

/* With `only_costs` it reads no log, and learns nothing of the commits. */
bool transitions_state_replay(TransitionsState *state, const Report *report, bool only_costs,
                              GError **error);

/* Whether clean builds contradicted the incremental ones, which then count no more. */
bool transitions_only_clean(const TransitionsState *state);

/* The first iteration that an outage of the rig puts in doubt; 0 if there was none. */
uint64_t transitions_outage_start(const TransitionsState *state);

/* The seconds in which any worker was busy, so that a pause before a resume does not count. */
double transitions_elapsed(TransitionsState *state);
