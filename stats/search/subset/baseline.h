/* The victim alone against the victim in the whole order: is there anything to search for? */
#pragma once
#include "stats/search/subset/order.h"

typedef struct {
    Counts alone, whole;
    guint searches; /* begun so far */
    bool can_search;
} OrderBaseline;

typedef enum {
    BASELINE_RUN_WHOLE,
    BASELINE_RUN_ALONE,
    BASELINE_DIFFERS,
    BASELINE_SETTLED, /* see baseline_status() */
} BaselineStep;

BaselineStep baseline_step(const OrderBaseline *baseline);
OrderStatus baseline_status(const OrderBaseline *baseline);

/* The result that is commoner in the whole order than alone. */
OrderResult baseline_hit(const OrderBaseline *baseline);

/* Fisher's test, two-sided. */
double baseline_p(const OrderBaseline *baseline);

static inline guint order_hits(Counts counts, OrderResult hit)
{
    return hit == ORDER_FAIL ? counts.failed : counts.passed;
}

static inline void order_count(Counts *counts, OrderResult result)
{
    counts->passed += result == ORDER_PASS;
    counts->failed += result == ORDER_FAIL;
}
