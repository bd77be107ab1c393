/* A search of `reduce`, as far as its report has come. docs/reduce.md lists the records. */
#pragma once
#include "reports/count/search_state.h"
#include "src/model/item_sets.h"
#include "src/questions/reduce/state_symptoms.h"
#include "stats/search/subset/strategy.h"

typedef struct {
    SearchState *common;
    SubsetStrategy *strategy;
    ItemKind kind;
    json_t *labels;
    guint n_items;
    bool higher_is_better;
    const char *why_missing; /* of the latest run that passed without a value; or NULL */
    Symptoms *symptoms;      /* NULL unless only failures like that of an end count */

    /* Private. */
    guint *groups;
    TestSet *inert; /* the items that the build of an end did not take as asked */
    GArray *runs;   /* of ReduceRun */
} ReduceState;

/* The latest record of that type; or NULL. */
const json_t *reduce_record(const json_t *records, const char *type);

/* `records` are the report's own, in order, and `flags` its kept ones. The iterations come from
 * `report`, if not NULL. */
ReduceState *reduce_state_new(const json_t *records, const json_t *flags, const Report *report,
                              SearchOptions options, GError **error);
void reduce_state_free(ReduceState *state);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReduceState, reduce_state_free)

/* The results at one set. */
typedef struct {
    Counts counts;
    double median; /* NaN without a metric or a result */
} SetResults;

/* Takes NO_POINT too. */
SetResults reduce_results(const ReduceState *state, size_t point);
