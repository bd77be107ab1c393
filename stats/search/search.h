/* The one search: it asks a strategy what to run, keeps to the budget, measures the costs, and
 * applies the policy for rig trouble. No I/O, so a command, the replay of its report and the
 * simulator all drive this same code. */
#pragma once
#include "stats/search/build_quota.h"
#include "stats/search/costs.h"
#include "stats/search/policy.h"

#include <glib.h>

enum { SEARCH_TREES = 3 };

typedef struct {
    size_t point; /* NO_POINT for no build */
    bool clean;   /* from nothing */
} SearchBuild;

/* What a builder should build. The worths are in any one unit. */
typedef struct {
    SearchBuild build;
    double worth, rival_worth;
} BuildWish;

typedef struct {
    void *self;
    /* The point for an idle worker, or NO_POINT if there is none until another run ends. `idle` has
     * the worker, its board, and the point that it is at or NO_POINT. The strategy may set
     * `clean_build`, `reflash` and `bet` in it. */
    size_t (*next)(void *self, SearchRun *idle);
    /* For every run but a retry. Its point may be a control, and not the one that was asked for. */
    void (*record)(void *self, const SearchRun *run);
    /* Whether it has an answer, or knows that no run can give one. */
    bool (*is_finished)(void *self);
    void (*free)(void *self);
    /* From 0 to 1: how likely a built point is to be wanted again. May be NULL, for 1. */
    double (*worth_keeping)(void *self, size_t point);
    /* The build that is likeliest to be needed, and what building `rival` instead is worth, unless
     * that is NO_POINT. May be NULL, for the two ends. See builders.h. */
    BuildWish (*wish_build)(void *self, size_t rival);
} Strategy;

typedef struct {
    size_t n_workers;   /* at least 1 */
    size_t n_at_once;   /* how many of them may run at a time; 0 for all */
    bool has_one_board; /* all workers test on the same rig, so none need run for its own sake */
    uint64_t max_runs;  /* 0 for no limit */
    size_t n_trees;     /* that a worker may keep built, up to SEARCH_TREES; 0 for that many */
    bool always_clean;  /* every run starts with no build products */
    bool clean_builds;  /* every build does, and the runs that follow it keep its products */
    /* In runs; NaN to measure them. */
    double switch_cost; /* of any change of point */
    double flash_cost;  /* of returning to a point that is still built */
    uint64_t seed;      /* of the coins */
    bool shares_builds; /* a point is built once, for all workers */
    size_t n_builders;  /* that build ahead of need, if builds are shared */
} SearchOptions;

typedef enum { SHARED_NONE, SHARED_FAILED, SHARED_KEPT, SHARED_CLEAN } SharedBuild;

typedef struct SearchWorker SearchWorker;

typedef struct {
    const Graph *graph;
    SearchOptions options;
    Strategy strategy; /* set it before the first run; the search frees it */
    Policy *policy;
    BuildQuota *quota;
    bool heeds_quota; /* set by a strategy that asks search_may_build() */
    Costs costs;
    uint64_t readings[READING_COUNT];
    Rebuild rebuild;        /* the most that any run has shown */
    GHashTable *reproduced; /* by point: how often a further build came out the same */
    size_t last_point;      /* of the latest run; NO_POINT before the first */
    size_t n_busy, n_retired;
    SearchWorker *workers;
    uint8_t *shared;       /* by point: its SharedBuild */
    SearchBuild *builders; /* what each is building */
} Search;

/* Borrows the graph. */
Search *search_new(const Graph *graph, const SearchOptions *options);
void search_free(Search *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Search, search_free)

/* For a strategy that makes up its points as it goes: the graph has got one more. */
void search_add_point(Search *search);

/* Fills in a run for an idle worker, given its `worker` and `board`. False if there is none for
 * now. The search is over once every worker is told so while none is busy. */
bool search_next(Search *search, SearchRun *run);

/* The same with a control in place of the strategy's choice, unless it is NO_POINT. */
bool search_next_at(Search *search, SearchRun *run, size_t control);

/* A worker's finished run goes through policy_judge() and is stored before it comes here. */
void search_record(Search *search, const SearchRun *run);

/* The runs that count toward the budget. */
uint64_t search_runs(const Search *search);
bool search_is_out_of_budget(const Search *search);
bool search_is_finished(const Search *search);

/* What an arrival costs, in runs: as given, or else as measured, or else a guess. */
double search_cost(const Search *search, Arrival arrival);

/* What it would cost the worker to come to another point. Near points may be cheaper to build. */
double search_move_cost(const Search *search, size_t worker, size_t point);

/* Says, before the first run, that the workers all build on one machine. */
void search_share_host(Search *search);

/* Whether its workers are on several boards, so that a change may show on one alone. */
static inline bool search_has_boards(const Search *search)
{
    return !search->options.has_one_board;
}

/* Whether the strategy may send the worker to a point that needs a build. See build_quota.h. */
bool search_may_build(const Search *search, size_t worker);

/* How many workers may run at a time, for now. */
size_t search_count_active(const Search *search);

/* What going back to a clean build costs. If none is kept, that is a new build. */
double search_return_cost(const Search *search);

/* A point that may become a finalist is built clean, if that is cheaper than building it twice.
 * `finalist` is the chance of that, and must be `least` or more. */
bool search_wants_clean_build(const Search *search, size_t worker, size_t point, double finalist,
                              double least);

/* Whether a check of this length is too short to be worth saving. A user who states the switch cost
 * has said how to count, and the clock is then left out of it. */
bool search_is_quick(const Search *search, double seconds);

/* Whether one build of the point can stand for all its builds. If that must be shown, several must
 * have come out the same. */
bool search_trusts_build(const Search *search, size_t point);

/* Whether a point stays built while a worker is at another. */
bool search_keeps_builds(const Search *search);

/* The build that a busy worker makes or waits for, if any. */
SearchBuild search_worker_build(const Search *search, size_t worker);

/* Whether the point is in one of the worker's trees, or is shared; with `clean`, from a clean
 * build. */
bool search_has_built(const Search *search, size_t worker, size_t point, bool clean);
