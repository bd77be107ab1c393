/* Two ways to pick the subset of the suspects that runs next. */
#pragma once
#include "stats/search/subset/evidence.h"

/* The proper subset that promises the most progress for its cost; NULL if none has a fair chance
 * of a hit. */
TestSet *order_choose(const OrderEvidence *evidence, const OrderCosts *costs);

/* Sets `progress` to what a run of each of these subsets of the suspects promises, on the scale by
 * which order_choose() picks: in bits, if a run costs the same whatever it holds. */
void order_rate_sets(const OrderEvidence *evidence, const OrderCosts *costs, const GPtrArray *sets,
                     double *progress);

/* The suspects less one block; NULL once each is known to be missed by itself. */
TestSet *order_sweep(const OrderEvidence *evidence);
