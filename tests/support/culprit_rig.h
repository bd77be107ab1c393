/* A simulated rig for the culprit search: a history, failure rates, boards and a clock. */
#pragma once
#include "stats/search/walk/walk_back.h"
#include "tests/support/simulator.h"

typedef enum {
    RIG_LINE,
    RIG_TOPICS, /* short branches, forked from and merged into one main line */
    RIG_TANGLE, /* a dozen long-lived branches that keep merging each other */
    RIG_FORK,   /* OLD and NEW on two lines from one base */
} RigShape;

typedef struct {
    Graph graph;
    GArray *parent_start, *parents;
    double *rate;     /* by commit */
    bool *untestable; /* by commit */
    GRand *random;    /* borrowed */
    size_t n_boards;  /* worker w runs on board w % n_boards; at first 1 */
    double bad_board; /* the chance that a run on board 0 fails by the board's fault */
    double switch_cost, flash_cost; /* as in SearchOptions; at first 10 and NaN */
    size_t n_trees;
    size_t n_builders;      /* with any, builds are shared */
    uint64_t max_runs;      /* 0 for no limit */
    SimulatedLab lab;       /* only its noise and trouble are read, apart from `broken` */
    Counts *earlier;        /* by commit: runs from before the search; or NULL */
    GArray *runs;           /* gets every SearchRun, if set */
    bool found_stale;       /* the last search dropped its incremental builds */
    size_t suspects;        /* that it tried to confirm */
    const WalkLimits *walk; /* if set, OLD is only a guess */
    WalkStatus walk_status; /* how that ended */
} Rig;

/* A history of N_COMMITS that all fail at RATE. */
Rig *rig_new(RigShape shape, size_t n_commits, double rate, GRand *random);
void rig_free(Rig *rig);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rig, rig_free)

/* For every commit, whether it is COMMIT or descends from it. Free with g_free(). */
bool *rig_descendants(const Rig *rig, size_t commit);

size_t rig_random_candidate(const Rig *rig);

/* Adds CHANGE to the rate of COMMIT and its descendants. */
void rig_change_rate(Rig *rig, size_t commit, double change);

/* A whole search, as `bisect` makes it. COST may be NULL. */
CulpritAnswer *rig_search(Rig *rig, const CulpritOptions *options, SimulatedCost *cost);
