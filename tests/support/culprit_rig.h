/* A simulated rig for the culprit search: a history, failure rates, boards and a clock. */
#pragma once
#include "stats/search/culprit/culprit.h"

#define RIG_MOST_WORKERS 64

typedef enum {
    RIG_LINE,
    RIG_TOPICS, /* short branches, forked from and merged into one main line */
    RIG_TANGLE, /* a dozen long-lived branches that keep merging each other */
    RIG_FORK,   /* OLD and NEW on two lines from one base */
} RigShape;

typedef struct {
    CulpritGraph graph;
    GArray *parent_start, *parents;
    double *rate;     /* by commit */
    bool *untestable; /* by commit */
    GRand *random;    /* borrowed */
    size_t n_boards;  /* worker w runs on board w % n_boards; at first 1 */
    double bad_board; /* the chance that a run on board 0 fails by the board's fault */
    /* Called with every result, if set. */
    void (*on_result)(const CulpritTrial *trial, CulpritOutcome outcome, void *data);
    void *data;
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

typedef struct {
    uint64_t runs, builds; /* a worker's first commit is a build too */
    double time;           /* on the wall, in runs */
    double
        slowest_choice; /* seconds of CPU; only measured on histories of 50,000 commits or more */
} RigCost;

/* A whole search. COST may be NULL. */
CulpritAnswer *rig_search(Rig *rig, const CulpritOptions *options, RigCost *cost);
