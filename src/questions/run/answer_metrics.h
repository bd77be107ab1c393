/* The measurements of a run. */
#pragma once
#include "reports/count/metric_table.h"

/* Those that --metric names, in `options` or else in the report's own; without it, all that the
 * steps gave. `options` may be NULL. */
MetricTable *run_metrics_read(const Report *report, const json_t *options, MetricScope scope,
                              GError **error);

/* Adds "metrics", if there are any. */
void run_metrics_write_json(const MetricTable *table, json_t *json);
