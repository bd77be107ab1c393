/* A comparison that runs both revisions, as far as its report has come. */
#pragma once
#include "reports/count/search_state.h"
#include "stats/search/blocks.h"

/* Point 0 is the header's "old", and point 1 its "new". `flags` has "iterations" and "block".
 * `report` and `blocks` may be NULL. */
SearchState *compare_state_new(const json_t *header, const json_t *flags, const Report *report,
                               const SearchOptions *options, Blocks **blocks, GError **error);

/* Writes the worker's round into the data of its iteration, for the test and for resuming. */
void compare_state_label(const Blocks *blocks, size_t worker, int side, Iteration *iteration);
