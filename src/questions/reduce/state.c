#include "src/questions/reduce/state.h"

#include "reports/file/record.h"
#include "src/base/error.h"
#include "src/base/parse.h"
#include "src/model/metric.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

static const double SMALLEST_RATE = 0.05, SMALLEST_SHIFT = 0.02;

typedef struct {
    size_t point;
    Reading reading;
    double value;
} ReduceRun;

const json_t *reduce_record(const json_t *records, const char *type)
{
    for (size_t i = json_array_size(records); i-- > 0;)
        if (record_is(json_array_get(records, i), type))
            return json_array_get(records, i);
    return NULL;
}

static void add_to_map(Map *map, const TestSet *set, guint n_items)
{
    map_add(map, (MapPoint){ item_set_id(set, n_items), .subject = "" }, 1, NULL, 0);
}

static void add_point(void *self, const TestSet *set)
{
    ReduceState *state = self;
    add_to_map(state->common->map, set, state->n_items);
}

/* An option that not even an end's build takes as asked tells nothing by being changed elsewhere.
 */
static void preview(void *self, const Iteration *iteration, const SearchRun *run)
{
    ReduceState *state = self;
    const TestSet *asked = subset_at(state->strategy, run->point);
    g_autoptr(TestSet) read =
        item_set_from_json(json_object_get(iteration->data, "built"), state->n_items);
    if (!read)
        return;
    if (run->point <= POINT_ALL) {
        g_autoptr(TestSet) dropped = test_set_minus(asked, read);
        test_set_replace(&state->inert,
                         test_set_union(state->inert, run->point == POINT_ALL ? dropped : read));
    }
    g_autoptr(TestSet) live = test_set_minus(read, state->inert);
    g_autoptr(TestSet) as_asked = test_set_intersect(asked, state->inert);
    g_autoptr(TestSet) built = test_set_union(live, as_asked);
    if (!test_set_equal(built, asked))
        subset_note_built(state->strategy, built);
}

static bool learn(void *self, const Iteration *iteration, const SearchRun *run,
                  GError **error G_GNUC_UNUSED)
{
    ReduceState *state = self;
    g_array_append_vals(state->runs, &(ReduceRun){ run->point, run->reading, run->value }, 1);
    if (state->symptoms)
        symptoms_learn(state->symptoms, iteration, run->point);
    if (state->common->metric && run->reading == READING_SET_ASIDE) {
        const char *why = iteration_metric(iteration, NULL, state->common->metric).why;
        state->why_missing = why ? why : "it is in another unit than before, or out of range";
    }
    return true;
}

static bool is_other_failure(void *self, const Iteration *iteration, size_t point)
{
    const ReduceState *state = self;
    return symptoms_are_foreign(state->symptoms, iteration, point);
}

static bool read_items(ReduceState *state, const json_t *record)
{
    int kind = parse_choice(json_get_text_or(record, "kind", ""), "items|config|hunks", NULL);
    const json_t *groups = json_object_get(record, "groups");
    state->kind = MAX(kind, 0);
    state->labels = json_incref(json_object_get(record, "labels"));
    state->n_items = json_array_size(state->labels);
    if (groups) {
        state->groups = g_new(guint, state->n_items);
        for (guint i = 0; i < state->n_items; i++)
            state->groups[i] = json_integer_value(json_array_get(groups, i));
    }
    return kind >= 0 && state->n_items && state->n_items <= ITEM_LIMIT;
}

static bool set_question(ReduceState *state, const json_t *flags, GError **error)
{
    SearchState *common = state->common;
    const char *match = json_get_text(flags, "match"), *glob = json_get_text(flags, "case");
    common->metric =
        g_intern_string(json_string_value(json_array_get(json_object_get(flags, "metric"), 0)));
    common->preview = preview;
    common->learn = learn;
    common->self = state;
    if (!match && !glob && !common->metric) {
        state->symptoms = symptoms_new(state->kind == ITEMS_HUNKS ? NULL : state->labels);
        common->is_other_failure = is_other_failure;
    }
    state->higher_is_better = json_get_bool(flags, "higher-is-better");
    double smallest = json_get_number(flags, "smallest-change");
    SubsetOptions options = { state->n_items,
                              state->groups,
                              state->kind == ITEMS_LINES,
                              json_object_get(flags, "max-runs") != NULL,
                              json_get_number(flags, "confidence"),
                              { common->metric != NULL, state->higher_is_better,
                                smallest > 0     ? fmin(smallest, 1)
                                : common->metric ? SMALLEST_SHIFT
                                                 : SMALLEST_RATE },
                              add_point,
                              state };
    if (!(options.confidence > 0.5 && options.confidence < 1))
        return fail(error, "its question is damaged");
    state->strategy = subset_strategy_new(common->search, &options);
    return (!match && !glob) || search_state_set_criteria(common, glob, match, error);
}

static bool add_sets(ReduceState *state, const json_t *records, GError **error)
{
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        if (!record_is(record, "set"))
            continue;
        g_autoptr(TestSet) set =
            item_set_from_json(json_object_get(record, "items"), state->n_items);
        if (!set)
            return fail(error, "one of its sets is damaged");
        subset_point(state->strategy, set);
    }
    return true;
}

ReduceState *reduce_state_new(const json_t *records, const json_t *flags, const Report *report,
                              SearchOptions options, GError **error)
{
    g_autoptr(ReduceState) state = g_new(ReduceState, 1);
    *state = (ReduceState){ .inert = test_set_new(),
                            .runs = g_array_new(false, false, sizeof(ReduceRun)) };
    const json_t *items = reduce_record(records, "items");
    if (!read_items(state, items))
        return fail_null(error, "its list of items is missing or damaged");
    Map *map = map_new();
    for (int end = POINT_NONE; end <= POINT_ALL; end++) {
        g_autoptr(TestSet) set = test_set_range(0, end == POINT_ALL ? state->n_items : 0);
        add_to_map(map, set, state->n_items);
    }
    map->graph.new_end = POINT_ALL;
    options.seed = json_get_int(items, "seed");
    state->common = search_state_new(map, &options,
                                     report ? json_object_get(report->settings, "targets") : NULL);
    return set_question(state, flags, error) && add_sets(state, records, error) &&
                   (!report || search_state_replay(state->common, report, error))
               ? g_steal_pointer(&state)
               : NULL;
}

void reduce_state_free(ReduceState *state)
{
    g_clear_pointer(&state->common, search_state_free);
    g_clear_pointer(&state->symptoms, symptoms_free);
    json_decref(state->labels);
    g_array_unref(state->inert);
    g_array_unref(state->runs);
    g_free(state->groups);
    g_free(state);
}

SetResults reduce_results(const ReduceState *state, size_t point)
{
    SetResults results = { .median = NAN };
    g_autofree double *values = g_new(double, state->runs->len);
    for (guint i = 0; i < state->runs->len; i++) {
        ReduceRun run = g_array_index(state->runs, ReduceRun, i);
        if (run.point != point || !reading_is_result(run.reading))
            continue;
        values[counts_total(results.counts)] = run.value;
        results.counts = counts_add(results.counts, reading_counts(run.reading));
    }
    if (state->common->metric && counts_total(results.counts))
        results.median = gsl_stats_median(values, 1, counts_total(results.counts));
    return results;
}
