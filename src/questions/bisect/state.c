#include "src/questions/bisect/state.h"

#include "reports/file/map_codec.h"
#include "reports/file/record.h"
#include "src/base/error.h"

#include <math.h>

const char *const bisect_stop_names[STOP_COUNT] = { NULL, "timeout", "yield", "lab-faults" };

/* Returns the latest "question" record. */
static const json_t *read_records(Bisection *bisection, const json_t *records)
{
    size_t i;
    json_t *record, *question = NULL, *details = NULL;
    const char *stop = NULL;
    json_array_foreach (records, i, record) {
        if (record_is(record, "question")) {
            question = record;
            stop = NULL;
        } else if (record_is(record, "stop")) {
            stop = json_get_text(record, "reason");
        } else if (record_is(record, "details")) {
            details = record;
        } else if (record_is(record, "distrust")) {
            bisection->distrusts = true;
        } else if (record_is(record, "history")) {
            json_array_clear(bisection->earlier);
        } else if (record_is(record, "earlier")) {
            json_array_append(bisection->earlier, record);
        }
    }
    for (BisectStop each = 0; each < STOP_COUNT; each++)
        if (g_strcmp0(stop, bisect_stop_names[each]) == 0)
            bisection->stop = each;
    bisection->details = json_incref(details);
    if (bisection->distrusts || !json_get_bool(question, "reuse"))
        json_array_clear(bisection->earlier);
    return question;
}

static bool start_search(Bisection *bisection, Map *map, const json_t *question, size_t n_workers,
                         GError **error)
{
    const json_t *cost = json_object_get(question, "switch_cost");
    SearchOptions limits = { n_workers, .max_runs = json_get_int(question, "max_runs"),
                             .switch_cost = json_is_number(cost) ? json_number_value(cost) : NAN };
    bisection->state = search_state_new(map, &limits, NULL);
    CulpritOptions options = culprit_default_options();
    options.confidence = json_get_number(question, "confidence");
    options.smallest_change = json_get_number(question, "smallest_change");
    if (json_get_bool(question, "check_ends"))
        options.look = CULPRIT_LOOK_AT_BOTH;
    if (options.confidence <= 0.5 || options.confidence >= 1 || options.smallest_change <= 0 ||
        options.smallest_change >= 1 || limits.switch_cost < 0)
        return fail(error, "its question is missing or damaged");
    bisection->strategy = culprit_strategy_new(bisection->state->search, &options);
    bisection->match = g_intern_string(json_get_text(question, "match"));
    bisection->by_hand = json_get_bool(question, "by_hand");
    return search_state_set_criteria(bisection->state, json_get_text(question, "case"),
                                     bisection->match, error);
}

Counts bisection_earlier_counts(const json_t *record)
{
    return (Counts){ .failed = (uint32_t)json_get_int(record, "failed"),
                     .passed = (uint32_t)json_get_int(record, "passed") };
}

static void add_earlier(Bisection *bisection)
{
    size_t i;
    const json_t *record;
    json_array_foreach (bisection->earlier, i, record) {
        size_t commit = map_find(bisection->state->map, json_get_text(record, "commit"));
        size_t board = search_state_board(bisection->state, json_get_text(record, "target"));
        if (commit != NO_POINT)
            culprit_strategy_add_earlier(bisection->strategy, commit, board,
                                         bisection_earlier_counts(record));
    }
}

Bisection *bisection_new(const json_t *records, const Report *report, size_t n_workers,
                         GError **error)
{
    g_autoptr(Bisection) bisection = g_new0(Bisection, 1);
    bisection->earlier = json_array();
    const json_t *question = read_records(bisection, records);
    Map *map = map_from_records(records, error);
    if (!map || !start_search(bisection, map, question, n_workers, error)) {
        if (report)
            g_prefix_error(error, "%s: ", report->path);
        return NULL;
    }
    add_earlier(bisection);
    if (report && !search_state_replay(bisection->state, report, error))
        return NULL;
    return g_steal_pointer(&bisection);
}

void bisection_free(Bisection *bisection)
{
    g_clear_pointer(&bisection->state, search_state_free);
    json_decref(bisection->earlier);
    json_decref(bisection->details);
    g_free(bisection);
}

size_t bisection_next_by_hand(Bisection *bisection)
{
    return culprit_strategy_next_by_hand(bisection->strategy,
                                         search_state_board(bisection->state, NULL));
}
