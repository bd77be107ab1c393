#include "src/questions/order/answer.h"

#include "src/base/walk.h"

/* The driver ends by noting a command for each smallest set, unless a checked one is there. */
static const char *noted_command(const Report *report, OrderTopic topic, const TestSet *smallest)
{
    for (size_t i = json_array_size(report->records); smallest && i--;) {
        const json_t *record = json_array_get(report->records, i);
        if (g_strcmp0(json_get_text(record, "type"), "order-command") == 0 &&
            order_topic_equal(order_topic_decode(record), topic))
            return json_get_int(record, "size") == smallest->len ? json_get_text(record, "command")
                                                                 : NULL;
    }
    return NULL;
}

static const char *stopping_problem(const OrderState *state)
{
    return state->last ? state->last->problem : NULL;
}

static const char *find_problem(const OrderState *state, const OrderInquiry *inquiry)
{
    OrderStatus status = order_inquiry_findings(inquiry).status;
    if (stopping_problem(state) && !order_inquiry_is_over(inquiry))
        return stopping_problem(state);
    if (status == ORDER_UNTESTABLE)
        return inquiry->last->why;
    if (state->was_list_unread && order_inquiry_is_alike(inquiry))
        return "The command did not open the file $BISECT_TESTS, so it cannot have run the tests "
               "listed there.";
    return order_inquiry_doubt(inquiry);
}

static OrderDoubt find_doubt(const OrderState *state, const VictimAnswer *answer)
{
    const OrderFindings *found = &answer->found;
    const VictimHistory *history = answer->history;
    bool is_alike = found->status == ORDER_FLAKY || found->status == ORDER_ALWAYS_FAILS;
    if (found->status == ORDER_NEVER_FAILS && history->is_isolated && history->has_failed_alone &&
        order_items_are_tests(answer->inquiry->topic.items))
        return DOUBT_EARLIER_RUN;
    if (!is_alike && found->status != ORDER_UNCONFIRMED)
        return DOUBT_NONE;
    if (order_state_stays_broken(state, answer->inquiry->topic.victim))
        return DOUBT_LASTING;
    if (!is_alike)
        return history->is_isolated && state->first->result == ORDER_FAIL && !found->alone.failed &&
                       found->in_order.failed == 1
                   ? DOUBT_EARLIER_RUN
                   : DOUBT_NONE;
    /* One subtest may break another, every time or, if their order varies, at random. */
    if (answer->inquiry->suite->victim_has_subtests)
        return DOUBT_SUBTESTS;
    if (history->alone && json_array_size(history->alone->namesakes))
        return DOUBT_NAMESAKE;
    return g_hash_table_size(state->changed) || json_array_size(history->elsewhere)
               ? DOUBT_LEFT_BEHIND
               : DOUBT_NONE;
}

static VictimAnswer answer_victim(const Report *report, const OrderState *state,
                                  const OrderInquiry *inquiry)
{
    const OrderSuite *suite = inquiry->suite;
    VictimAnswer answer = { inquiry,
                            &state->histories[inquiry->topic.victim],
                            order_inquiry_findings(inquiry),
                            ORDER_UNDECIDED,
                            .victim = suite->tests[suite->victim].id,
                            .problem = find_problem(state, inquiry) };
    OrderStatus *status = &answer.found.status;
    if (answer.problem)
        *status = ORDER_UNTESTABLE;
    else if (order_inquiry_control(inquiry, NULL) != CONTROL_NONE)
        *status = ORDER_SEARCHING;
    answer.doubt = find_doubt(state, &answer);
    if (*status == ORDER_FOUND)
        answer.outcome = ORDER_DEPENDENT;
    else if (!answer.doubt && (*status == ORDER_FLAKY || *status == ORDER_ALWAYS_FAILS))
        answer.outcome = ORDER_INDEPENDENT;
    bool works = order_inquiry_command_works(inquiry);
    answer.command = works ? inquiry->check->command
                           : noted_command(report, inquiry->topic, answer.found.smallest);
    const OrderRound *telling =
        answer.doubt == DOUBT_NAMESAKE ? answer.history->alone : inquiry->check;
    answer.namesakes = telling ? telling->namesakes : NULL;
    answer.command_output = works ? inquiry->check->output : NULL;
    return answer;
}

static VictimAnswer answer_no_victim(const Report *report, const OrderState *state)
{
    const char *problem = stopping_problem(state);
    OrderStatus status = problem                                     ? ORDER_UNTESTABLE
                         : state->first_runs < ORDER_FIRST_RUN_LIMIT ? ORDER_SEARCHING
                                                                     : ORDER_NEVER_FAILS;
    return (VictimAnswer){ .found.status = status,
                           .outcome = ORDER_UNDECIDED,
                           .victim = json_get_text(report->header, "victim"),
                           .problem = problem || !state->last ? problem : state->last->why };
}

static void list_failing(OrderAnswer *answer, const OrderInquiry *focus, bool all)
{
    OrderState *state = answer->state;
    const json_t *stored = focus->suite->stored, *others = json_object_get(stored, "failing");
    for (guint victim = 0; !all && victim < order_state_victims(state); victim++) {
        if (victim == focus->topic.victim)
            continue;
        char *id = (char *)order_suite_victim_id(stored, victim);
        g_ptr_array_add(answer->failing, id);
        if (order_state_fails_alone(state, victim))
            g_hash_table_add(answer->fail_alone, id);
    }
    for (size_t i = 0; i < json_array_size(others); i++)
        g_ptr_array_add(answer->failing, (char *)json_text_value(json_array_get(others, i)));
}

static void add_victims(OrderAnswer *answer, const Report *report)
{
    OrderState *state = answer->state;
    bool all = json_get_bool(report_options(report), "all");
    const OrderInquiry *focus = order_state_focus(state, all);
    VictimAnswer leading =
        focus ? answer_victim(report, state, focus) : answer_no_victim(report, state);
    g_array_append_val(answer->victims, leading);
    answer->outcome = leading.outcome;
    if (!focus)
        return;
    for (guint victim = 0; all && victim < order_state_victims(state); victim++) {
        if (victim == focus->topic.victim)
            continue;
        VictimAnswer other = answer_victim(report, state, order_state_latest(state, victim));
        g_array_append_val(answer->victims, other);
        answer->outcome = other.outcome == ORDER_UNDECIDED ? ORDER_UNDECIDED : answer->outcome;
    }
    list_failing(answer, focus, all);
}

static GPtrArray *sorted_paths(GHashTable *set)
{
    GPtrArray *paths = g_ptr_array_new();
    GHashTableIter iter;
    void *path;
    for (g_hash_table_iter_init(&iter, set); g_hash_table_iter_next(&iter, &path, NULL);)
        g_ptr_array_add(paths, path);
    g_ptr_array_sort(paths, compare_naturally);
    return paths;
}

static void add_new_paths(GPtrArray *paths, const json_t *more)
{
    for (size_t i = 0; i < json_array_size(more); i++) {
        const char *path = json_text_value(json_array_get(more, i));
        if (!g_ptr_array_find_with_equal_func(paths, path, g_str_equal, NULL))
            g_ptr_array_add(paths, (char *)path);
    }
}

static bool take_log(Iteration *iteration, void *context, GError **error)
{
    VictimAnswer *answer = context;
    const OrderSuite *suite = answer->inquiry->suite;
    LogFocus focus = { .case_name = answer->victim,
                       .message = suite->tests[suite->victim].title,
                       .has_passed =
                           answer->command_output && answer->inquiry->check->result == ORDER_PASS };
    return log_excerpt_of_step(&answer->log, iteration,
                               iteration->steps->len ? iteration->steps->pdata[0] : NULL, focus,
                               error);
}

/* The run of the command that is offered, or else the victim's last failure; or NULL. */
static const OrderRound *round_to_show(const OrderState *state, const VictimAnswer *answer)
{
    if (answer->command_output)
        return answer->inquiry->check;
    for (guint i = state->rounds->len; answer->inquiry && i--;) {
        const OrderRound *round = state->rounds->pdata[i];
        if (round->result == ORDER_FAIL && round->purpose != ORDER_CONTROL &&
            round->topic.victim == answer->inquiry->topic.victim)
            return round;
    }
    return NULL;
}

static bool read_logs(OrderAnswer *answer, const Report *report, GError **error)
{
    for (guint i = 0; i < answer->victims->len; i++) {
        VictimAnswer *victim = &g_array_index(answer->victims, VictimAnswer, i);
        const OrderRound *round = round_to_show(answer->state, victim);
        if (!round)
            continue;
        g_autoptr(Spans) only = spans_new();
        spans_add(only, round->number, round->number);
        Replay replay = {
            .with_logs = true, .only = only, .iteration = take_log, .context = victim
        };
        if (!report_replay(report, &replay, error))
            return false;
    }
    return true;
}

bool order_answer(const Report *report, OrderAnswer *answer, GError **error)
{
    OrderState *state = order_state_load(report, error);
    if (!state)
        return false;
    *answer = (OrderAnswer){
        .state = state,
        .report = report->path,
        .has_reset = json_get_text(report_options(report), "reset") != NULL,
        .victims = g_array_new(false, false, sizeof(VictimAnswer)),
        .failing = g_ptr_array_new(),
        .fail_alone = g_hash_table_new(g_str_hash, g_str_equal),
        .added = sorted_paths(state->added),
        .changed = sorted_paths(state->changed),
    };
    for (guint victim = 0; victim < order_state_victims(state); victim++)
        add_new_paths(answer->changed, state->histories[victim].elsewhere);
    add_victims(answer, report);
    return read_logs(answer, report, error);
}

void order_answer_clear(OrderAnswer *answer)
{
    if (!answer->state)
        return;
    for (guint i = 0; i < answer->victims->len; i++)
        log_excerpt_clear(&g_array_index(answer->victims, VictimAnswer, i).log);
    g_array_unref(answer->victims);
    g_ptr_array_unref(answer->failing);
    g_hash_table_unref(answer->fail_alone);
    g_ptr_array_unref(answer->added);
    g_ptr_array_unref(answer->changed);
    order_state_free(answer->state);
}
