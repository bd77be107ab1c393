/* TAP names a case only once it has ended, so one that was running when the board died is known
 * only by its place: "SUITE/(after CASE)" or "SUITE/(first case)". The order of the cases in
 * another iteration tells its name. */
#pragma once
#include "src/model/cases.h"

#define UNNAMED_FIRST "(first case)"
#define UNNAMED_AFTER "(after "

enum { CASE_ORDER_LOOK_UP_LIMIT = 100 }; /* for one set of cases: each reads the whole order */

bool case_is_unnamed(const char *name);

/* The one of `names`, which are in the order they ran, that stands in that place; or NULL. */
const char *case_order_find(const GPtrArray *names, const char *unnamed);

/* Names what it can from `order`; or, if every case has a name, makes theirs the order. */
void case_order_apply(GPtrArray *order, CaseSet **cases);
