#include "src/questions/order/state.h"

#include "src/base/error.h"

static void round_free(void *round)
{
    order_round_clear(round);
    g_free(round);
}

OrderState *order_state_new(void)
{
    OrderState *state = g_new0(OrderState, 1);
    state->passed_orders = g_hash_table_new(g_str_hash, g_str_equal);
    state->rounds = g_ptr_array_new_with_free_func(round_free);
    return state;
}

void order_state_free(OrderState *state)
{
    if (!state)
        return;
    order_suite_free(state->suite);
    g_clear_pointer(&state->search, order_search_free);
    g_hash_table_unref(state->passed_orders);
    g_ptr_array_unref(state->rounds);
    g_free(state);
}

const TestSet *order_state_smallest(const OrderState *state)
{
    return state->search ? order_search_findings(state->search).smallest : NULL;
}

static bool record_first(OrderState *state, const OrderRound *round)
{
    char *order = round->order ? round->order : "";
    guint passes = GPOINTER_TO_UINT(g_hash_table_lookup(state->passed_orders, order));
    if (state->suite)
        return false;
    state->first_runs++;
    if (!round->suite) {
        g_hash_table_insert(state->passed_orders, order, GUINT_TO_POINTER(passes + 1));
        return true;
    }
    state->suite = order_suite_decode(round->suite);
    if (!state->suite)
        return false;
    state->search = order_search_new(state->suite->victim, state->suite->can_scan);
    g_autoptr(OrderTrial) whole = order_trial_new(ORDER_REPRODUCE);
    for (; passes > 0; passes--)
        order_search_record(state->search, whole, ORDER_PASS, 1);
    return order_search_record(state->search, whole, round->result, 1);
}

/* False if it does not follow from the rounds before it. */
static bool record_round(OrderState *state, const OrderRound *round, const json_t *data)
{
    if (round->problem)
        return true;
    if (round->purpose == ORDER_CHECK_COMMAND) {
        bool is_same = state->check && round->attempt == state->check->attempt;
        state->check_tries = is_same ? state->check_tries + 1 : 1;
        state->check = round;
        return state->search;
    }
    if (round->purpose == ORDER_FIRST_RUN)
        return record_first(state, round);
    g_autoptr(OrderTrial) trial =
        state->search ? order_trial_decode(data, state->suite->victim) : NULL;
    return trial && order_search_record(state->search, trial, round->result, round->probes_run);
}

void order_state_record(OrderState *state, const Iteration *iteration)
{
    OrderRound *round = g_new(OrderRound, 1);
    state->misfit |=
        !order_round_decode(iteration, round) || !record_round(state, round, iteration->data);
    g_ptr_array_add(state->rounds, round);
    state->last = round;
    state->tests_run += round->ran;
    state->seconds += round->seconds;
    if (round->result == ORDER_FAIL)
        state->symptom = round->symptom ? round->symptom : "fails";
    const TestSet *smallest = order_state_smallest(state);
    round->suspects = smallest ? smallest->len : 0;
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
    return state->check && state->check->in_order &&
           state->check->result ==
               (order_search_findings(state->search).inverted ? ORDER_PASS : ORDER_FAIL);
}
