/* Simulated rigs for the searches behind `transitions`. */
#pragma once
#include "stats/search/changes/rates.h"
#include "stats/search/changes/unsteady.h"
#include "stats/search/splits/transitions.h"
#include "tests/support/simulator.h"

/* Sorted, distinct commits from 1 to n_commits - 1, at least `apart` from each other and the ends
 * when that is more than 1. */
void draw_changes(GRand *random, size_t n_commits, size_t apart, size_t *changes, size_t count);

/* The state of each commit on a line whose output is new at each of `changes`. */
OutputState *states_with_changes(size_t n_commits, const size_t *changes, size_t count);

typedef struct {
    size_t builds;
    size_t rounds; /* the time taken, when each visit takes one unit */
} OutputCost;

/* `states` holds n_channels for each commit. Marks the commits visited, and aborts if one is
 * visited twice. */
OutputCost simulate_outputs(GArray *strands, const TransitionOptions *options, size_t n_workers,
                            const OutputState *states, bool *visited);

enum { RIG_MOST_RATES = 9 };

typedef enum {
    STORED_SOUND,
    STORED_STALE,  /* they show the first change, and none after it */
    STORED_OUTAGE, /* the lab also failed half the runs of a stretch */
} StoredFault;

typedef struct {
    size_t n_commits;
    size_t n_rates;
    double rates[RIG_MOST_RATES];
    size_t n_boards;       /* one worker each; 0 for one board */
    size_t n_jobs;         /* workers on that one board; 0 for one */
    double bad_board;      /* the first board also fails this often, and is twice as fast */
    double untestable;     /* share of commits; never next to a change */
    uint64_t retire_after; /* runs after which the last board is lost; 0 for never */
    double flaky_builds, lab_faults; /* as in SimulatedLab */
    bool anywhere;                   /* changes may be close together */
    size_t undone_after;             /* commits from the first change to the second; 0: any */
    NoiseKind noise;
    size_t rebuilds_every; /* incremental builds are stale but across these commits; 0 if sound */
    double stored_runs;    /* of each commit, on average, from before the search */
    StoredFault stored_fault;
} RateRig;

typedef struct {
    size_t searches;
    size_t all_large_found; /* searches that named every change of 20 points or more */
    size_t all_found;
    size_t missed_silently; /* searches that missed a large change, and would exit 0 */
    size_t any_false;       /* searches that named a wrong commit or a stretch with no change */
    size_t any_wrong;       /* searches that named a wrong commit */
    size_t gave_up;
    size_t went_clean, dropped_builds; /* searches that built all commits clean: ever; at the end */
    size_t blamed_builds;              /* searches that called the builds stale */
    size_t kinds[RIG_KINDS];           /* by what they called the rig */
    size_t outages;
    size_t moments; /* searches that said when it changed */
    uint64_t runs, builds, returns;
    double time;
} RateScore;

/* Changes fall at random, unless `anywhere` at least an eighth of the line apart. */
RateScore simulate_rates(const RateRig *rig, size_t searches, guint32 seed);
