/* One attempt to cut the whole order down to a minimal set, and to confirm that set. */
#pragma once
#include "stats/search/subset/baseline.h"

typedef struct Reduction Reduction;

typedef enum {
    REDUCTION_GOING,
    REDUCTION_CONFIRMED,
    REDUCTION_REFUTED, /* it was led astray by hits that owe nothing to the order */
} ReductionState;

/* `baseline` is borrowed, and the caller keeps its counts up to date. */
Reduction *reduction_new(guint tests, const OrderBaseline *baseline, bool can_scan);
void reduction_free(Reduction *reduction);

ReductionState reduction_state(const Reduction *reduction);
OrderTrial *reduction_next(const Reduction *reduction, const OrderCosts *costs);

/* As order_search_record(). An unknown result means that this set cannot be run at all. */
bool reduction_record(Reduction *reduction, const OrderTrial *trial, OrderResult result,
                      guint probes_run);

/* Fills in what the attempt knows. */
void reduction_describe(const Reduction *reduction, OrderFindings *answer);
