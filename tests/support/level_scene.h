/* Many simulated searches for a change of a number, and what came of them. Sizes are in standard
 * deviations of the noise. */
#pragma once
#include "stats/search/levels/strategy.h"
#include "tests/support/culprit_rig.h"

typedef struct {
    double shift;    /* of each step */
    size_t steps;    /* 0 is 1 */
    double creep;    /* over the whole line */
    bool is_exact;   /* there is no noise */
    bool is_skewed;  /* the noise is log-normal */
    bool is_coarse;  /* values are rounded to twice the noise */
    double outliers; /* the share of runs that are 5 to 50 too high */
    double layout;   /* the spread of each commit's lasting offset */
    NoiseKind rig;   /* its extra failures, times RIG_SCALE, are added to the number */
    RigShape shape;
    size_t commits;  /* 0 for 1,024 */
    size_t boards;   /* 0 is 1; each adds 3 to the number */
    size_t builders; /* with any, builds are shared */
    BuildHost host;
    double flash_cost;
    double broken_share;  /* of the commits, scattered */
    size_t stale_stretch; /* an incremental build sees only one commit in this many; or 0 */
    bool every_step;
} LevelScene;

/* Sums over searches. With `every_step`, the first four are over findings. */
typedef struct {
    double named, wrong; /* a commit that made a step, and one that did not */
    double held, missed; /* a list of suspects with such a commit, and one without */
    double no_change, gradual;
    double denied, excluded; /* "no change" that rules out the true shift; the sizes ruled out */
    double omitted;          /* with `every_step`: steps that are in no finding */
    double searches, suspects, runs, builds, time;
} LevelTotals;

LevelTotals level_scene_play(LevelScene scene, int searches, int seed);
