/* What the runs so far say about time: the price of a run, and when a test has hung. */
#pragma once
#include "src/questions/order/state.h"

/* In seconds. `tests` has room for each test before the victim. `run_cost` is the start-up cost
 * in mean tests; if negative, it is measured. */
OrderCosts order_measure_costs(const OrderState *state, const OrderSuite *suite, double run_cost,
                               double *tests);

/* Seconds, far beyond all that was seen to finish; 0 if nothing was. */
double order_hang_limit(const OrderState *state, const OrderSuite *suite, bool per_test);
