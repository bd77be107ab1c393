/* Many simulated searches of one kind, and what came of them. */
#pragma once
#include "tests/support/culprit_rig.h"

/* What one search faces. */
typedef struct {
    RigShape shape;
    size_t commits;
    double rates[3]; /* at first, after one step, after a second */
    int steps;
    size_t ramp;                    /* commits over which the one step is spread; 0 for one */
    double switch_cost, flash_cost; /* as in SearchOptions */
    size_t boards;                  /* 0 is 1 */
    size_t builders;                /* with any, builds are shared */
    BuildHost host;
    double clean_build_time; /* as in SimulatedLab */
    bool builds_all;         /* likewise */
    double bad_board;
    NoiseKind noise; /* NOISE_KINDS: one drawn at random, with its parameters */
    CulpritLook look;
    double broken_share;         /* of the commits, scattered */
    size_t broken_stretch;       /* commits in a row, at a random place */
    size_t stale_stretch;        /* an incremental build sees only one commit in this many; or 0 */
    const CulpritTuning *tuning; /* NULL for the default */
} Scene;

/* Sums over searches. */
typedef struct {
    double searches, right, wrong, no_change, hidden, gradual, unexplained;
    double differs;  /* of the wrong: the commit does change the rate in the direction named */
    double not_calm; /* the answer would call the rig unsteady */
    double stale;    /* it dropped its incremental builds */
    double runs, builds, reflashes, time, time_squared, excluded, slowest_choice;
} SceneTally;

/* The standard rows, with the mean runs and builds measured for git_bayesect 1.2. */
typedef struct {
    double before, after, peer_runs, peer_builds;
} StandardRow;

enum { STANDARD_ROWS = 6, STANDARD_COMMITS = 1024 };
extern const StandardRow standard_rows[STANDARD_ROWS];

/* One change of rate, or none, on a line of STANDARD_COMMITS and a calm rig. */
Scene scene_of_change(double before, double after, double switch_cost, double flash_cost);

/* Draws the parts of a scene that vary from search to search. */
typedef void Redraw(Scene *scene, GRand *random);

/* Each search has a seed of its own, so that a row does not depend on the rows before it. `redraw`
 * may be NULL. */
SceneTally scene_play(Scene scene, Redraw *redraw, int searches, int seed);
