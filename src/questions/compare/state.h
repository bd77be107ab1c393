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

/* The latest record of the commits that run to show the builds' own offsets; or NULL. */
const json_t *compare_neighbours_record(const Report *report);
/* The search that runs them, as far as the report has come. */
SearchState *compare_neighbours_state(const json_t *record, const Report *report,
                                      const SearchOptions *options, GError **error);
