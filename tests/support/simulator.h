/* Drives the search that the commands run, on simulated workers with a clock. Time is in runs. */
#pragma once
#include "stats/search/search.h"
#include "tests/support/noise.h"

enum { SIMULATED_WORKERS = 64 };

/* Each worker has its own, or they share one on which builds that overlap are not hindered, take
 * turns, or are all slowed alike. */
typedef enum { HOST_EACH, HOST_ROOMY, HOST_LOCKED, HOST_CROWDED } BuildHost;

typedef struct {
    /* The failure rate on a calm rig. */
    double (*rate)(void *context, size_t point, size_t board);
    /* Sees every run once the policy has judged it. May be NULL. */
    void (*on_run)(void *context, const SearchRun *run);
    void *context;
    GRand *random;
    Noise noise;         /* all boards share its spells and drift */
    size_t n_boards;     /* worker w runs on board w % n_boards; 0 for one */
    bool has_fast_board; /* board 0 takes half as long for a run */

    BuildHost host; /* of workers that build for themselves */
    /* If above 0, the search measures its costs. A clean build takes this long, and an incremental
     * one less, by the square root of the share of the points that it crosses. A flash takes 1. */
    double clean_build_time;
    bool builds_all; /* then an incremental build takes as long as a clean one */

    /* Trouble. The arrays are by point, and may be NULL. */
    const bool *broken;      /* its build always fails */
    const bool *never_boots; /* it always aborts */
    double flaky_builds;     /* the chance that any build fails */
    double lab_faults;       /* the chance that any run aborts */
    bool needs_clean;        /* a build fails on the products of any other */
    bool stamps_builds;      /* no two builds have the same products, as with a timestamp */
    /* Stale builds: an incremental one changes nothing unless it crosses one of these points. */
    const bool *rebuilds;
    uint64_t loses_board_at; /* after this many runs, the last board always aborts; 0 for never */

    /* If set, every run passes, and measures this. `run->point` may not be the one that it is of.
     */
    double (*measure)(void *context, size_t point, const SearchRun *run, double time);
} SimulatedLab;

typedef struct {
    uint64_t runs, builds, returns; /* a worker's first point is a build too */
    uint64_t failed_builds;
    uint64_t reflashes;    /* the returns that were free, since the point stayed the same */
    double time;           /* on the wall */
    double slowest_choice; /* seconds of CPU; only measured on 50,000 points or more */
    bool lab_broke;        /* every worker retired */
} SimulatedCost;

/* Runs a search to its end, at the costs in its options. As for --switch-cost without --flash-cost,
 * flashing the same point again is then free. Aborts if it stops unfinished while it has budget and
 * workers left. */
SimulatedCost simulate(Search *search, const SimulatedLab *lab);
