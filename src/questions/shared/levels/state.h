/* A search for changes of a metric, as far as its report has come. `bisect --metric` and
 * `transitions --metric` share it. docs/bisect-metric.md lists the records. */
#pragma once
#include "reports/count/search_state.h"
#include "src/questions/shared/revert.h"
#include "stats/search/levels/strategy.h"

/* The runs of one commit that gave no value. */
typedef struct {
    uint64_t failed, missing;
} RunsWithoutValue;

typedef struct {
    SearchState *common;
    LevelStrategy *strategy;
    bool higher_is_better, in_place, wants_revert;
    RevertCheck revert;
    RunsWithoutValue *lacking; /* by commit */
    const char *why_missing;   /* of the latest run that passed without a value; or NULL */
    json_t *walk;              /* as the history has it; NULL if OLD was given */
    char *choices;             /* if the metric stands for several benchmarks, their names */
} MetricSearch;

/* Whether a report of `bisect` or `transitions` is about a metric. */
static inline bool is_metric_search(const json_t *header)
{
    return json_object_get(header, "metric");
}

/* The latest "question" record; or NULL. */
const json_t *metric_search_question(const json_t *records);

uint64_t metric_last_stage(const json_t *records);

Map *metric_search_map(const json_t *header, const json_t *records, GError **error);

/* The revert of that commit; NULL if none has begun. */
const RevertCheck *metric_search_revert(const MetricSearch *search, size_t culprit);

/* `records` are the report's own, in order. `inner` is one of them that begins a search inside a
 * submodule, or NULL. The iterations come from `report`, if not NULL. */
MetricSearch *metric_search_new(const json_t *header, const json_t *records, const json_t *inner,
                                const Report *report, SearchOptions options, GError **error);
void metric_search_free(MetricSearch *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetricSearch, metric_search_free)
