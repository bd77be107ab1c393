/* All that a search for changes of output knows, from its iterations alone: the same object steers
 * the search, resumes it and answers it. */
#pragma once
#include "src/questions/transitions/outputs/channel.h"
#include "src/questions/transitions/state.h"

typedef struct {
    uint64_t runs, failed_builds; /* the first includes the second */
    double seconds;
    double repeat_seconds; /* of its last run, without the build */
    bool sample;
    size_t visited_before_last_run;
} Visited;

typedef struct {
    SearchState *state;
    const Map *map;
    Probe probe;
    GPtrArray *channels;
    Visited *commits;
    GArray *visited; /* of size_t, in the order of their first runs */
    BusyTimes *busy;
    Scrubber *scrubber;
    TransitionSearch *search;

    /* Private. */
    uint64_t least_runs;
    Spool *spool;
    size_t n_told, n_repeated;
    uint64_t revision;
} Survey;

/* The header names the steps to compare under "outputs". `flags` are the command's, and `settings`
 * the report's. Replays `report` unless it is NULL. */
Survey *survey_new(const json_t *header, const json_t *flags, const json_t *settings,
                   const SearchOptions *options, const Report *report, GError **error);
void survey_free(Survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Survey, survey_free)

/* Whether every channel has been given up. */
bool survey_is_hopeless(const Survey *survey);

/* The commits that must run again before their output is believed, as an array of size_t. */
GArray *survey_unconfirmed(Survey *survey);

/* Whether another run is worth its time while the commit is built anyway. */
bool survey_would_repeat(const Survey *survey, size_t commit);
