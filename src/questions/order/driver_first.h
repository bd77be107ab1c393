/* Works out the suite, in its stored form (see OrderSuite). */
#pragma once
#include "src/questions/order/state_codec.h"
#include "steps/runners/runner.h"

enum { ORDER_TEST_LIMIT = 200000 };

/* From the file of `--tests`. */
json_t *order_suite_from_list(const char *path, const char *victim, GError **error);

/* Adds what a first run showed to its round. `victim` is what the user typed; if NULL, the first
 * test that failed is taken, and there is no suite if none did. */
bool order_read_first_run(const Transcript *transcript, const char *const *argv, const char *victim,
                          bool timed_out, OrderRound *round, GError **error);
