/* Turns what an inquiry asks for into a task for the runner. */
#pragma once
#include "src/questions/order/driver_task.h"
#include "src/questions/order/inquiry.h"

/* The plan borrows from the suite. The victim goes in at each probe, which may be NULL, and last.
 */
void order_task_plan(OrderTask *task, const OrderSuite *suite, OrderTopic topic,
                     const GArray *tests, const GArray *probes);

/* Readies the inquiry's next run, and returns the start of its data. NULL if none is due, or with
 * an error. `report` is its path. */
json_t *order_task_plan_next(OrderTask *task, const OrderInquiry *inquiry, const OrderCosts *costs,
                             const char *report, GError **error);

/* A command that is sure to run the smallest set, though it has not been tried. */
char *order_task_unchecked_command(OrderTask *task, const OrderInquiry *inquiry, const char *report,
                                   GError **error);

void order_task_clear_plan(OrderTask *task);
