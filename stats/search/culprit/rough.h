/* The part of the posterior in which the rig is not calm. Beside the culprit and the two rates,
 * each board has a hidden state that adds failures or shifts their odds. A forward filter follows
 * it from run to run, so here the order of the runs matters. */
#pragma once
#include "stats/search/culprit/rates.h"

/* The prior of a calm rig. The kinds of rough rig share the rest equally. */
#define CALM_PRIOR 0.7

/* The hypothesis that no commit changed anything, in place of a group. */
#define ROUGH_STEADY SIZE_MAX

/* The rates that a commit may have on a rough rig, ascending. */
enum { ROUGH_LEVELS = 13 };
extern const double rough_levels[ROUGH_LEVELS];

/* RATE with its log odds shifted, and then extra failures. Never quite 0 or 1. */
double rough_rate(double rate, double shift, double extra);

typedef struct RoughRig RoughRig;

/* Borrows the evidence, which must be settled and hold the run whenever one is added here. */
RoughRig *rough_new(const CulpritEvidence *evidence);
void rough_free(RoughRig *rig);

void rough_add(RoughRig *rig, size_t position, const SearchRun *run);

/* Runs in no known order only shape the guesses at the rates and the culprit. */
void rough_add_unordered(RoughRig *rig, size_t position, Counts counts);

/* Log marginal likelihood of the runs if the culprit is in GROUP, times the prior of a rough rig.
 * Unless NULL, `by_kind` gets the share of each kind of rig in that. */
double rough_fit(const RoughRig *rig, size_t group, double by_kind[RIG_KINDS]);

/* Adds SHARE times the distribution of the next run's failure rate to each of RATES: at a commit
 * without GROUP and at one with it, if the board stays as it is and if it is flashed again. */
void rough_predict(const RoughRig *rig, size_t group, size_t board, double share,
                   CulpritSpread rates[2][2]);
