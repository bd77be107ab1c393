/* Does the share of runs that give no value change along the history? The values that are left
 * could then hide a change, as when the slow runs time out. */
#pragma once
#include "stats/search/levels/step.h"

typedef struct {
    size_t older, newer; /* the commits that ran on either side of the best cut */
    Counts counts[2];    /* before and after it; `failed` gave no value */
    double p;            /* corrected for the cuts tried; 1 if no run was lost */
    bool is_significant;
} LevelLosses;

/* A commit that never gave a value is untestable, and takes no part. Nor do stored runs. */
LevelLosses level_losses(const LevelStep *step);

/* The runs of all commits that take part. */
Counts level_losses_total(const LevelStep *step);
