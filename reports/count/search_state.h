/* A search as far as its report has come: it turns iterations into runs of the one search. A
 * running command adds each iteration in the same way as the replay of its report. */
#pragma once
#include "reports/count/fault_counts.h"
#include "reports/count/judge.h"
#include "reports/file/report.h"
#include "src/model/map.h"
#include "stats/search/search.h"

typedef struct {
    Map *map;
    Search *search; /* the question gives it a strategy */

    /* The question may set these before the first iteration. */
    bool has_criteria; /* `criteria` judge an iteration, and not its verdict alone */
    Criteria criteria;
    /* Interned. A run then passes with a value of it, or is set aside.  */
    const char *metric;
    bool only_builds; /* every step is part of the build, even a test step */
    bool takes_dirty; /* the question leaves dirty runs out itself, so they are not made again */
    /* Sees each iteration after the search has. Without it, a replay reads only summaries. */
    bool (*learn)(void *self, const Iteration *iteration, const SearchRun *run, GError **error);
    /* Sees it before the search does. It needs `learn`. */
    void (*preview)(void *self, const Iteration *iteration, const SearchRun *run);
    /* Whether a failure at that point is set aside, besides what the criteria say. */
    bool (*is_other_failure)(void *self, const Iteration *iteration, size_t point);
    void *self;
    bool learns_from_logs;
    /* A report may hold several searches, one after another. Each iteration belongs to the stage
     * that asked for it, and the first is 0. */
    uint64_t stage;
    bool uses_first_stage; /* it learns from those runs too, though not as a confirmation */
    /* Owned; may be NULL. For blocks that ran on an earlier map: by number, their points' ids. */
    json_t *moved_blocks;
    FaultCounts *faults; /* owned; with it, a run of aborts is checked against another point */

    /* Where a search with `faults` makes its next run, whatever its strategy wants; or NULL. */
    const char *detour;

    const char *unit;    /* of the metric's first value; NULL before that */
    uint64_t other_runs; /* of the stages that it does not use, and that count toward a budget */

    /* Private. */
    GPtrArray *boards;
    GHashTable *examples;
    bool repeats_setup;    /* the step whose faults count runs only once a visit */
    bool is_benchmark;     /* as the metric's first value was */
    bool measures_in_stay; /* the metric does not come from such a step */
    uint64_t last_turn;    /* the place of the latest iteration in the order of finishing */
} SearchState;

/* As stored, and in answers. NULL for REBUILD_UNCHECKED. */
extern const char *const rebuild_names[REBUILD_COUNT];

/* Takes the map. The boards in `targets`, which may be NULL, are numbered in their order. */
SearchState *search_state_new(Map *map, const SearchOptions *options, const json_t *targets);
void search_state_free(SearchState *state);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SearchState, search_state_free)

/* One worker, and the flags --max-runs, --switch-cost and --flash-cost where `flags` has them. */
SearchOptions search_options_from(const json_t *flags);

/* Follows the cases that match the glob, and failures with the signature. Either may be NULL. */
bool search_state_set_criteria(SearchState *state, const char *case_glob, const char *signature,
                               GError **error);

/* Makes the points with these ids untestable for good, at no cost in runs. `ids` may be NULL. */
void search_state_skip(SearchState *state, const json_t *ids);

/* The search's index for a target, which may be NULL. */
size_t search_state_board(SearchState *state, const char *target);

/* As search_next(), and returns the data of the run's iteration; NULL if there is no run. */
json_t *search_state_next(SearchState *state, SearchRun *run);

/* How a run was asked for, as the data of its iteration. */
json_t *search_run_to_data(const SearchRun *run);

/* Whether it tested something other than its point, and so says nothing and is made again. */
bool search_state_drops(const SearchState *state, const Iteration *iteration);

/* The search sums squares of values, which must neither overflow nor vanish. */
bool search_takes_value(double number);

/* Writes it into the iteration's data. */
void search_note_rebuild(Iteration *iteration, Rebuild rebuild);

/* Makes the iteration untestable through no fault of its point, so that the run is made again. */
void search_void_run(Iteration *iteration, const char *reason);

/* Judges a worker's iteration, lets the policy have its say, and writes both into its data. With
 * `is_own_fault`, an abort is known to be the point's doing. If the criteria name a fault, a run
 * fails by having it, and passes if the step ran without it. */
bool search_state_judge(SearchState *state, Iteration *iteration, size_t worker, bool is_own_fault,
                        SearchRun *run, GError **error);

/* For an iteration once it is stored. `worker` is NO_WORKER unless the search asked for it. */
bool search_state_add(SearchState *state, const Iteration *iteration, size_t worker,
                      GError **error);

/* Adds the iterations of a report, in order. */
bool search_state_replay(SearchState *state, const Report *report, GError **error);

/* The number of the latest iteration with that reading, at a point or (NO_POINT) at any; or 0. */
uint64_t search_state_example(const SearchState *state, size_t point, Reading reading);

/* The same for one of several searches in a report, which share --max-runs. */
bool search_state_replay_stage(SearchState *state, const Report *report, GError **error);
