#include "src/questions/bisect/answer_logs.h"

typedef struct {
    const Criteria *criteria;
    Reading result;
    json_t *exhibit;
} ExhibitSearch;

static bool take_exhibit(Iteration *iteration, void *context, GError **error)
{
    ExhibitSearch *reading = context;
    json_decref(reading->exhibit);
    g_auto(LogExcerpt) log = { 0 };
    bool read = log_excerpt_of_result(&log, iteration, reading->criteria, reading->result, error);
    reading->exhibit = log_excerpt_to_json(&log);
    return read;
}

/* bisect_exhibit() for one iteration of a report; JSON null for number 0. */
static json_t *read_exhibit(const Report *report, const Criteria *criteria, uint64_t number,
                            Reading result, GError **error)
{
    if (!number)
        return json_null();
    g_autoptr(Spans) only = spans_new();
    spans_add(only, number, number);
    ExhibitSearch reading = { criteria, result, json_null() };
    Replay replay = {
        .with_logs = true, .only = only, .iteration = take_exhibit, .context = &reading
    };
    if (!report_replay(report, &replay, error))
        g_clear_pointer(&reading.exhibit, json_decref);
    return reading.exhibit;
}

static size_t distance(size_t a, size_t b)
{
    return a > b ? a - b : b - a;
}

/* The commit with a failure that is nearest to the culprit, on the side that fails more. */
static size_t failing_commit(const CulpritAnswer *found)
{
    bool worse_after = found->after.rate >= found->before.rate;
    size_t nearest = NO_POINT;
    for (size_t i = 0; i < found->n_tested; i++) {
        const CulpritTested *site = &found->tested[i];
        if (site->counts.failed && site->has_best == worse_after &&
            (nearest == NO_POINT ||
             distance(site->commit, found->best) < distance(nearest, found->best)))
            nearest = site->commit;
    }
    return nearest;
}

static json_t *earlier_log(const Bisection *bisection, size_t commit)
{
    size_t i;
    const json_t *record;
    json_array_foreach (bisection->earlier, i, record) {
        json_t *log = json_object_get(record, "log");
        if (log && map_find(bisection->state->map, json_get_text(record, "commit")) == commit)
            return json_incref(log);
    }
    return json_null();
}

static json_t *failing_log(const Report *report, const Bisection *bisection,
                           const CulpritAnswer *found, GError **error)
{
    size_t commit = failing_commit(found);
    if (commit == NO_POINT)
        return json_null();
    uint64_t number = search_state_example(bisection->state, commit, READING_FAIL);
    if (!number)
        return earlier_log(bisection, commit);
    return read_exhibit(report, &bisection->state->criteria, number, READING_FAIL, error);
}

static json_t *obstacle_log(const Report *report, const Bisection *bisection,
                            const CulpritAnswer *found, GError **error)
{
    const Graph *graph = &bisection->state->map->graph;
    Reading result = READING_LAB_FAULT;
    uint64_t number = 0;
    if (found->status == CULPRIT_SEARCHING && bisection->stop == STOP_LAB_FAULTS) {
        number = search_state_example(bisection->state, NO_POINT, result);
    } else if (found->status == CULPRIT_HIDDEN || found->status == CULPRIT_ENDS_UNTESTABLE ||
               culprit_strategy_is_hopeless(bisection->strategy)) {
        size_t end = counts_total(found->new_end.counts) ? graph->old_end : graph->new_end;
        result = bisection->state->search->readings[READING_UNTESTABLE] ? READING_UNTESTABLE
                                                                        : READING_SET_ASIDE;
        number = search_state_example(bisection->state,
                                      found->status == CULPRIT_HIDDEN ? found->best : end, result);
        number = number ? number : search_state_example(bisection->state, NO_POINT, result);
    }
    return read_exhibit(report, &bisection->state->criteria, number, result, error);
}

bool bisect_add_logs(json_t *answer, const Report *report, const Bisection *bisection,
                     const CulpritAnswer *found, GError **error)
{
    return !json_object_set_new(answer, "failing_log",
                                failing_log(report, bisection, found, error)) &&
           !json_object_set_new(answer, "obstacle_log",
                                obstacle_log(report, bisection, found, error));
}
