/* The range that `bisect` searches, as the records of its report. */
#pragma once
#include "src/engine/search_driver.h"
#include "src/questions/bisect/state.h"

/* The map, and the earlier runs and marks within it. `shorter` is the search that is to walk
 * further back, or NULL at the start. */
json_t *bisect_range_records(const Session *session, Space *space, const Bisection *shorter,
                             GError **error);

/* Stores a longer range, in which the runs so far still count. Read the report again to see it. */
bool bisect_walk_further(Session *session, Space *space, const Bisection *shorter, GError **error);

/* For a search with --metric, as `store_map` and `walk_on` of a MetricRequest. */
bool bisect_store_map(Session *session, Space *space, json_t *records, GError **error);
json_t *bisect_walk_on(Session *session, Space *space, const json_t *stored, bool is_obstacle,
                       GError **error);
