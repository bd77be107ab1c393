#include "src/questions/order/state.h"

#include "src/base/error.h"

enum {
    LASTING_STREAK = 10, /* failures in a row, before they count as lasting */
    PARTIAL_RUNS = 3,    /* alone, after which a search would have begun */
};

static void round_free(void *round)
{
    order_round_clear(round);
    g_free(round);
}

OrderState *order_state_new(void)
{
    OrderState *state = g_new0(OrderState, 1);
    state->inquiries = g_ptr_array_new_with_free_func((GDestroyNotify)order_inquiry_free);
    state->passed_orders = g_hash_table_new(g_str_hash, g_str_equal);
    state->added = g_hash_table_new(g_str_hash, g_str_equal);
    state->changed = g_hash_table_new(g_str_hash, g_str_equal);
    state->rounds = g_ptr_array_new_with_free_func(round_free);
    return state;
}

void order_state_free(OrderState *state)
{
    if (!state)
        return;
    g_ptr_array_unref(state->inquiries);
    g_free(state->histories);
    g_hash_table_unref(state->passed_orders);
    g_hash_table_unref(state->added);
    g_hash_table_unref(state->changed);
    g_ptr_array_unref(state->rounds);
    g_free(state);
}

guint order_state_victims(const OrderState *state)
{
    return state->inquiries->len / ITEMS_COUNT;
}

static OrderInquiry **slot_of(const OrderState *state, OrderTopic topic)
{
    return (OrderInquiry **)&state->inquiries->pdata[topic.victim * ITEMS_COUNT + topic.items];
}

/* The first runs count as runs of the whole order. All victims but a named one failed in the last.
 */
static void count_first_runs(const OrderState *state, OrderInquiry *inquiry)
{
    const OrderRound *first = state->first;
    g_autoptr(OrderTrial) whole = order_trial_new(ORDER_REPRODUCE);
    guint passes = GPOINTER_TO_UINT(
        g_hash_table_lookup(state->passed_orders, first->order ? first->order : ""));
    for (; passes > 0; passes--)
        order_search_record(inquiry->search, whole, ORDER_PASS, 1);
    order_search_record(inquiry->search, whole, first->result, 1);
    inquiry->last = first;
    if (first->result == ORDER_FAIL)
        inquiry->symptom = first->symptom && !inquiry->topic.victim ? first->symptom : "fails";
}

/* Begins it if need be. NULL if there is nothing of the kind. */
static OrderInquiry *inquiry_of(OrderState *state, OrderTopic topic)
{
    if (topic.victim >= order_state_victims(state) || topic.items >= ITEMS_COUNT)
        return NULL;
    OrderInquiry **slot = slot_of(state, topic);
    if (!*slot && (*slot = order_inquiry_new(state->first->suite, topic)) &&
        order_items_are_tests(topic.items) && !(*slot)->suite->is_partial)
        count_first_runs(state, *slot);
    return *slot;
}

/* A look at some of the earlier tests only saves time, so it need not prove that they are innocent.
 */
static bool has_found_nothing(const OrderInquiry *inquiry)
{
    OrderFindings found = order_inquiry_findings(inquiry);
    return order_inquiry_is_alike(inquiry) || (inquiry->suite->is_partial && !found.smallest &&
                                               counts_total(found.alone) >= PARTIAL_RUNS);
}

OrderInquiry *order_state_latest(OrderState *state, guint victim)
{
    OrderInquiry *latest = inquiry_of(state, (OrderTopic){ victim, ITEMS_TESTS });
    for (OrderItems items = ITEMS_FILES; items < ITEMS_COUNT && has_found_nothing(latest);
         items++) {
        OrderInquiry *next = inquiry_of(state, (OrderTopic){ victim, items });
        latest = next ? next : latest;
    }
    return latest;
}

bool order_state_fails_alone(const OrderState *state, guint victim)
{
    const OrderInquiry *inquiry = *slot_of(state, (OrderTopic){ victim, ITEMS_TESTS });
    Counts alone = inquiry ? order_inquiry_findings(inquiry).alone : (Counts){ 0 };
    return alone.failed && !alone.passed;
}

bool order_state_stays_broken(const OrderState *state, guint victim)
{
    const VictimHistory *history = &state->histories[victim];
    bool has_passed = history->has_passed || state->passed_before || state->first_runs > 1 ||
                      state->first->result == ORDER_PASS;
    return has_passed && history->has_failed_alone && !history->has_recovered &&
           history->fail_streak >= LASTING_STREAK;
}

OrderInquiry *order_state_focus(OrderState *state, bool all)
{
    OrderInquiry *found = NULL, *first = NULL;
    for (guint victim = 0; victim < order_state_victims(state) && (all || !found); victim++) {
        if (!all && order_state_fails_alone(state, victim))
            continue;
        OrderInquiry *latest = order_state_latest(state, victim);
        if (!order_inquiry_is_over(latest))
            return latest;
        if (!found && order_inquiry_findings(latest).status == ORDER_FOUND)
            found = latest;
        first = first ? first : latest;
    }
    return found ? found : first || !state->first ? first : order_state_latest(state, 0);
}

void order_state_retry(OrderState *state)
{
    for (guint i = 0; i < state->inquiries->len; i++)
        if (state->inquiries->pdata[i])
            order_search_retry(((OrderInquiry *)state->inquiries->pdata[i])->search);
}

static bool record_first(OrderState *state, const OrderRound *round)
{
    char *order = round->order ? round->order : "";
    guint passes = GPOINTER_TO_UINT(g_hash_table_lookup(state->passed_orders, order));
    if (state->first)
        return false;
    state->first_runs++;
    if (!round->suite) {
        g_hash_table_insert(state->passed_orders, order, GUINT_TO_POINTER(passes + 1));
        return true;
    }
    if (!order_suite_is_sound(round->suite))
        return false;
    state->first = round;
    state->histories = g_new0(VictimHistory, order_suite_victims(round->suite));
    g_ptr_array_set_size(state->inquiries, (int)(order_suite_victims(round->suite) * ITEMS_COUNT));
    return true;
}

static void add_paths(GHashTable *set, const json_t *paths)
{
    for (size_t i = 0; i < json_array_size(paths); i++)
        g_hash_table_add(set, (char *)json_text_value(json_array_get(paths, i)));
}

/* If the victim fails alone, or does what it did in order, a file from an earlier run may be the
 * cause. Its runs so far are then worthless. */
static void consider_isolating(OrderState *state, const OrderRound *round)
{
    VictimHistory *history = &state->histories[round->topic.victim];
    if (history->is_isolated || !round->can_isolate ||
        (round->result != ORDER_FAIL && round->result != state->first->result))
        return;
    state->is_tidy = history->is_isolated = true;
    for (OrderTopic topic = { .victim = round->topic.victim }; topic.items < ITEMS_COUNT;
         topic.items++)
        g_clear_pointer(slot_of(state, topic), order_inquiry_free);
}

static void add_to_history(VictimHistory *history, const OrderRound *round)
{
    history->elsewhere = round->elsewhere ? round->elsewhere : history->elsewhere;
    if (round->purpose == ORDER_CONTROL || round->result == ORDER_UNKNOWN)
        return;
    bool has_passed = round->result == ORDER_PASS;
    history->has_passed |= has_passed;
    history->has_recovered |= has_passed && history->has_failed_alone;
    history->fail_streak = has_passed ? 0 : history->fail_streak + 1;
    if (round->purpose == ORDER_ALONE) {
        history->has_failed_alone |= !has_passed;
        history->alone = round;
    }
}

/* False if it does not follow from the rounds before it. */
static bool record_round(OrderState *state, OrderRound *round, const json_t *data)
{
    if (round->problem)
        return true;
    add_paths(state->added, round->added);
    add_paths(state->changed, round->changed);
    state->was_list_unread |= round->is_list_unread;
    if (round->purpose == ORDER_FIRST_RUN)
        return record_first(state, round);
    if (round->purpose == ORDER_ALONE && !state->first) {
        state->passed_before = round->result == ORDER_PASS;
        return true;
    }
    OrderInquiry *inquiry = inquiry_of(state, round->topic);
    if (!inquiry || !order_inquiry_record(inquiry, round, data))
        return false;
    const TestSet *smallest = order_inquiry_findings(inquiry).smallest;
    round->suspects = smallest ? smallest->len : 0;
    add_to_history(&state->histories[round->topic.victim], round);
    consider_isolating(state, round);
    return true;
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
