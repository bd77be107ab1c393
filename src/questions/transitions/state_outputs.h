/* What a search for changes of output has seen at each commit. */
#pragma once
#include "reports/count/search_state.h"
#include "src/questions/transitions/outputs/channel.h"
#include "src/questions/transitions/outputs/large_logs.h"
#include "stats/search/confirmation.h"

/* The accepted chance that a search names a commit whose output is like its parent's. */
#define OUTPUT_ALPHA 0.05

typedef struct {
    uint64_t runs, failed_builds; /* the first includes the second */
    uint64_t rebuilds;            /* from nothing, after its first run */
    double seconds;
    double repeat_seconds; /* of its last run, without the build */
    bool sample;
    size_t visited_before_last_run;
} CommitRuns;

typedef struct {
    Search *search;
    const Map *map;
    ComparedPart part;
    GPtrArray *channels;
    CommitRuns *commits;
    GArray *visited; /* of size_t, in the order of their first runs */
    Scrubber *scrubber;
    LargeLogs *large_logs;
    TransitionSearch *splits;
    Confirmation *confirmation; /* NULL for a report of format 1, which confirms nothing */
    uint64_t rebuilds;          /* of all commits */
    bool only_clean; /* a clean build contradicted an incremental one, so those count no more */

    /* Private to it and its strategy. */
    uint64_t least_runs;
    TransitionOptions split_options;
    GArray *clean_runs; /* to start again from, should other builds prove stale */
    Spool *spool;
    size_t n_told, n_repeated;
    uint64_t revision;
} OutputSearch;

/* Becomes the strategy of `state`, which it borrows. The header names the steps to compare under
 * "outputs". With `has_boards`, each worker is a board. */
OutputSearch *output_search_new(SearchState *state, const json_t *header, const json_t *flags,
                                bool has_boards, bool confirms, GError **error);
void output_search_free(OutputSearch *outputs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OutputSearch, output_search_free)

bool output_search_add(OutputSearch *outputs, const Iteration *iteration, const SearchRun *run,
                       GError **error);

/* Whether enough builds have been made again to show that these neighbours differ in their code,
 * and not just in how their builds came out. */
bool output_search_is_reproduced(const OutputSearch *outputs, size_t older, size_t newer);

/* Whether a change between them may be named: that, and the coin flips bear it out. */
bool output_search_is_confirmed(const OutputSearch *outputs, size_t older, size_t newer);

/* Whether every step has been given up. */
bool output_search_has_no_target(const OutputSearch *outputs);

/* The first run of a commit whose runs disagree, if the rig may be the cause; else 0. Once an
 * outage is over, it may be the earlier runs that were wrong. */
uint64_t output_search_outage_start(const OutputSearch *outputs);

/* Brings the states and the splits up to date. Adding does that too, except in a replay. */
bool output_search_settle(OutputSearch *outputs, GError **error);
