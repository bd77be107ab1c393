/* The test of one case or check of a comparison, before any correction. */
#pragma once
#include "reports/count/comparison.h"
#include "stats/correction.h"

/* Fails if the chosen test cannot take the pair. */
bool pair_test_is_possible(const Comparison *comparison, const Pair *pair, GError **error);

/* See stats/dispersion.h. */
double pair_design_effect(const Comparison *comparison, const Pair *pair);

/* These two need the item's pair and design effect. The first sets its `plain_p` and `doubt`. */
Hypothesis pair_test(const Comparison *comparison, ComparedCase *item);
/* The p-value if the old side had never failed, and the new side always. */
double pair_test_worst_case(const Comparison *comparison, const ComparedCase *item);
