/* The values of some metrics over many iterations. */
#pragma once
#include "reports/file/id_set.h"
#include "reports/file/report.h"
#include "src/model/metric.h"

typedef struct {
    double number;
    uint64_t iteration;
    const char *board;     /* interned; "" if it has none */
    uint32_t round, block; /* where `compare` ran it; round 0 otherwise */
} MetricPoint;

typedef struct {
    const char *name, *unit; /* never freed */
    const char *why;         /* of the first value that a good run lacked; or NULL */
    GArray *points;          /* of MetricPoint, in the order of the iterations */
    uint64_t other_units;    /* values that were left out for their unit */
} MetricSeries;

typedef struct {
    char **patterns;
    GPtrArray *series; /* of MetricSeries */
    uint64_t failed;   /* iterations that gave no value because they were bad */
    uint64_t passed;   /* those that could have given one */

    GHashTable *index; /* private */
} MetricTable;

/* Each pattern is a metric's name, or a glob over the names of measurements. */
MetricTable *metric_table_new(const json_t *patterns);
void metric_table_free(MetricTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetricTable, metric_table_free)

/* Which iterations and steps of a report to take. Each may be NULL. */
typedef struct {
    const StepFilter *filter;
    const Spans *only;
    const char *commit; /* just its iterations, without uncommitted changes */
    const IdSet *seen;  /* left out */
} MetricScope;

/* One that is live or replayed. */
void metric_table_add(MetricTable *table, const Iteration *iteration, const StepFilter *filter);

/* Decodes every iteration. */
bool metric_table_add_report(MetricTable *table, const Report *report, MetricScope scope,
                             GError **error);

/* Adds every measurement but time, cpu and memory, from the report's summaries: that is fast. Of
 * the scope it takes `filter` and `only`. */
void metric_table_add_measured(MetricTable *table, const Report *report, MetricScope scope);

/* NULL if it has none of that name. */
const MetricSeries *metric_table_find(const MetricTable *table, const char *name);

/* Whether a table with that pattern may hold a series of that name because of it. */
bool metric_pattern_covers(const char *pattern, const char *name);

/* The first of its patterns that gave no value at all; or NULL. */
const char *metric_table_unmet(const MetricTable *table);

/* Good runs that gave it no value. */
static inline uint64_t metric_series_missing(const MetricTable *table, const MetricSeries *series)
{
    return table->passed - MIN(table->passed, series->points->len);
}

typedef struct {
    uint64_t count;
    double median, low_quartile, high_quartile, least, most; /* NaN if there are none */
    uint64_t outliers; /* beyond three times the interquartile range from the quartiles */
} MetricSummary;

/* `series` may be NULL. */
MetricSummary metric_series_summary(const MetricSeries *series);
bool metric_is_outlier(const MetricSummary *summary, double number);

/* For keeping a baseline in a report. What is malformed reads as nothing. */
json_t *metric_table_to_json(const MetricTable *table);
MetricTable *metric_table_from_json(const json_t *json);
