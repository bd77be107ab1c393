/* Works out the suite, in its stored form (see OrderSuite). */
#pragma once
#include "src/questions/order/state_codec.h"
#include "steps/runners/runner.h"

/* From the file of `--tests`. */
json_t *order_suite_from_list(const char *path, const char *victim, GError **error);

/* Adds the order and the suite of a first run to its round. If `typed`, the user's name for the
 * victim, is NULL, the first test that failed is taken. If none did, the round is a pass with no
 * victim and no suite. */
bool order_read_first_run(Transcript *transcript, const char *const *argv, const char *typed,
                          OrderRound *round, const TestRun **victim, GError **error);
