/* Runs a search for changes of a metric, and shows its answer. */
#pragma once
#include "src/cli/command.h"
#include "src/engine/search_driver.h"

typedef struct {
    double confidence;
    size_t samples;
    /* For a new search. Stores the map in the session's header, or adds it to `records`. */
    bool (*store_map)(Session *session, Space *space, json_t *records, GError **error);
    /* The records of a longer range than that of the `stored` walk, whose OLD may have been an
     * obstacle. NULL for a search that has no further stages. */
    json_t *(*walk_on)(Session *session, Space *space, const json_t *stored, bool is_obstacle,
                       GError **error);
} MetricRequest;

/* Fails unless the metric is one number that each run can give, and the other flags go with it. */
bool metric_search_check(const Session *session, const json_t *given, GError **error);

/* Both return the exit status. */
int metric_search_run(Session *session, const Args *args, MetricRequest request, GError **error);
int metric_search_show(const Report *report, const Args *args, GError **error);
