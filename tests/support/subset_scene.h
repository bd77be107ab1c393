/* A simulated list of items with a planted cause, for running the real search of `reduce`. */
#pragma once
#include "stats/search/subset/strategy.h"
#include "tests/support/simulator.h"

typedef struct {
    guint items;
    guint needed, absent; /* the cause needs so many items present, and so many others absent */
    bool any_one;         /* one of the needed items is enough */
    double rate, base_rate;
    guint needs; /* pairs of near items of which one does not build without the other */
    double gap;  /* if above 0, runs measure a number, which the cause raises by so many
                    standard deviations */
    NoiseKind noise;
    bool is_stale; /* an incremental build changes nothing */
    size_t workers;
    double switch_cost, flaky_builds;
} SubsetScene;

typedef struct {
    SubsetStatus status;
    bool is_exact; /* it names the cause, and what that needs in order to build, and no more */
    bool replays;  /* its runs, recorded again, give the same answer; only set if asked for */
    SimulatedCost cost;
    guint repeated_breaks; /* builds of a set that had already failed to build */
} SubsetOutcome;

SubsetOutcome subset_scene_search(const SubsetScene *scene, guint32 seed, bool checks_replay);
