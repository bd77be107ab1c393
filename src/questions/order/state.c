#include "src/questions/order/state.h"

#include "src/base/error.h"

OrderState *order_state_new(void)
{
    OrderState *state = g_new0(OrderState, 1);
    state->passed_orders = json_object();
    state->rounds = json_array();
    return state;
}

void order_state_free(OrderState *state)
{
    if (!state)
        return;
    json_decref(state->suite);
    order_search_free(state->search);
    json_decref(state->passed_orders);
    json_decref(state->last);
    json_decref(state->check);
    json_decref(state->rounds);
    g_free(state);
}

guint order_state_tests(const OrderState *state)
{
    return json_array_size(json_object_get(state->suite, "tests")) - 1;
}

const char *order_state_text(const OrderState *state, const char *list, guint test)
{
    return json_string_value(json_array_get(json_object_get(state->suite, list), test));
}

static bool lists_ids(const json_t *tests)
{
    for (size_t i = 0; i < json_array_size(tests); i++)
        if (!json_is_string(json_array_get(tests, i)))
            return false;
    return json_array_size(tests);
}

static bool record_first(OrderState *state, const json_t *data)
{
    json_t *suite = json_object_get(data, "suite");
    const char *order = json_get_text_or(data, "order", "");
    json_int_t passes = json_get_int(state->passed_orders, order);
    if (state->suite || (suite && !lists_ids(json_object_get(suite, "tests"))))
        return false;
    state->first_runs++;
    if (!suite) {
        json_object_set_new(state->passed_orders, order, json_integer(passes + 1));
        return true;
    }
    state->suite = json_incref(suite);
    state->search = order_search_new(order_state_tests(state), json_get_bool(suite, "can_scan"));
    g_autoptr(OrderTrial) whole = order_trial_new(ORDER_REPRODUCE);
    for (; passes > 0; passes--)
        order_search_record(state->search, whole, ORDER_PASS, 1);
    return order_search_record(state->search, whole, order_result_of(data), 1);
}

static bool record_check(OrderState *state, json_t *data)
{
    bool is_same = json_get_int(data, "attempt") == json_get_int(state->check, "attempt");
    state->check_tries = is_same ? state->check_tries + 1 : 1;
    json_decref(state->check);
    state->check = json_incref(data);
    return state->search;
}

static bool record_trial(OrderState *state, const json_t *data)
{
    g_autoptr(OrderTrial) trial =
        state->search ? order_trial_decode(data, order_state_tests(state)) : NULL;
    return trial && order_search_record(state->search, trial, order_result_of(data),
                                        json_get_int(data, "probes_run"));
}

static void add_round(OrderState *state, const Iteration *iteration)
{
    static const char *const shown[] = { "purpose", "ran", "result", "symptom", "test_seconds" };
    json_t *round = json_pack("{sIsf}", "iteration", (json_int_t)iteration->number, "seconds",
                              iteration->seconds);
    for (size_t i = 0; i < G_N_ELEMENTS(shown); i++)
        json_object_set(round, shown[i], json_object_get(iteration->data, shown[i]));
    const TestSet *smallest = state->search ? order_search_answer(state->search).smallest : NULL;
    if (smallest)
        json_object_set_new(round, "suspects", json_integer(smallest->len));
    json_array_append_new(state->rounds, round);
}

void order_state_record(OrderState *state, const Iteration *iteration)
{
    json_t *data = iteration->data;
    json_decref(state->last);
    state->last = json_incref(data);
    state->tests_run += json_get_int(data, "ran");
    state->seconds += iteration->seconds;
    if (order_result_of(data) == ORDER_FAIL)
        state->symptom = g_intern_string(json_get_text_or(data, "symptom", "fails"));
    if (order_purpose_is(data, "command"))
        state->misfit |= !record_check(state, data);
    else if (!json_get_text(data, "problem"))
        state->misfit |=
            !(order_purpose_is(data, "first") ? record_first : record_trial)(state, data);
    add_round(state, iteration);
}

static bool replay_one(Iteration *iteration, void *context, GError **error)
{
    OrderState *state = context;
    order_state_record(state, iteration);
    return !state->misfit ||
           fail(error, "iteration %" G_GUINT64_FORMAT " does not follow from those before it",
                iteration->number);
}

OrderState *order_state_load(const Report *report, GError **error)
{
    g_autoptr(OrderState) state = order_state_new();
    if (report_replay(report, &(Replay){ .iteration = replay_one, .context = state }, error))
        return g_steal_pointer(&state);
    if (state->misfit)
        g_prefix_error(error, "%s: ", report->path);
    return NULL;
}

bool order_state_command_works(const OrderState *state)
{
    return json_get_bool(state->check, "in_order") &&
           order_result_of(state->check) ==
               (order_search_answer(state->search).inverted ? ORDER_PASS : ORDER_FAIL);
}
