/* Works out the suite (see src/questions/order/state_codec.h): the victim, and the tests that
 * precede it. */
#pragma once
#include "src/base/json.h"
#include "steps/runners/runner.h"

enum { ORDER_TEST_LIMIT = 200000 };

/* From the file of `--tests`. */
json_t *order_suite_from_list(const char *path, const char *victim, GError **error);

/* Adds what a first run showed to its data. `victim` is what the user typed; if NULL, the first
 * test that failed is taken, and there is no suite if none did. */
bool order_read_first_run(const Transcript *transcript, const char *const *argv, const char *victim,
                          bool timed_out, json_t *data, GError **error);
