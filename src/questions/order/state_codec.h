/* The `data` of an iteration of `order`. Every one has "purpose", and "ran": how many tests ran.
 *
 *   first       A run of the command as given. "order" is a digest of what ran. Once there is a
 *               victim, "result" is its result and "suite" holds "runner", "tests" (the ids up
 *               to the victim's), "seconds", "selectors", "titles", "failing", "seed"...
 *   whole, alone, scan, reduce, confirm
 *               A trial of the search: "tests" as [first, end) pairs, "result", and for a scan
 *               "probes" and "probes_run".
 *   command     A check of the "command" that reproduces the failure: "in_order" and "result".
 *
 * "symptom" says that the victim crashed or hung, "why" why it gave no result, and "problem" why
 * the search cannot go on. "test_seconds" is the time spent within tests. */
#pragma once
#include "src/base/json.h"
#include "stats/search/subset/order.h"

json_t *order_trial_encode(const OrderTrial *trial);

/* NULL if the data is no trial on that many tests. */
OrderTrial *order_trial_decode(const json_t *data, guint tests);

/* "pass", "fail" or "unknown" */
const char *order_result_name(OrderResult result);
OrderResult order_result_of(const json_t *data);

bool order_purpose_is(const json_t *data, const char *purpose);
