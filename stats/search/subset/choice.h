/* Picks the subset of the suspects that promises the most progress for its cost. */
#pragma once
#include "stats/search/subset/evidence.h"

/* A proper subset that is not empty; NULL if none has a fair chance of a hit. */
TestSet *order_choose(const OrderEvidence *evidence, const OrderCosts *costs);
