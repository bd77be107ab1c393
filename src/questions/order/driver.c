#include "src/questions/order/driver.h"

#include "reports/render/figure.h"
#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/secrets.h"
#include "src/base/text.h"
#include "src/engine/session_commands.h"
#include "src/questions/order/driver_first.h"
#include "src/questions/order/driver_isolation.h"
#include "src/questions/order/driver_plan.h"
#include "src/questions/order/driver_timing.h"

typedef struct {
    Session *session;
    OrderState *state;
    OrderSuite *listed; /* by `--tests`; or NULL */
    char **argv;
    char *scratch, *results;
    Isolation *isolation; /* NULL with `--reset` */
    OrderTask task;       /* the one running, or the last */
    OrderTopic told;      /* the topic that the user last heard of */
    Figure activity;
    Head head;
    bool was_edited; /* for good, since the first run */
    bool has_problem;
    GError *error;
} OrderDriver;

static void order_clear(OrderDriver *order)
{
    if (order->scratch)
        remove_tree(order->scratch, NULL);
    g_clear_pointer(&order->isolation, isolation_free);
    order_state_free(order->state);
    order_suite_free(order->listed);
    g_strfreev(order->argv);
    g_free(order->scratch);
    g_free(order->results);
    order_task_clear_plan(&order->task);
    head_clear(&order->head);
    g_clear_error(&order->error);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OrderDriver, order_clear)

static OrderInquiry *focus(const OrderDriver *order)
{
    return order_state_focus(order->state, json_get_bool(order->session->options, "all"));
}

/* Like the next, it readies the task and returns the start of its data; NULL: no run. */
static json_t *plan_first_run(OrderDriver *order)
{
    if (order->state->first_runs >= ORDER_FIRST_RUN_LIMIT)
        return NULL;
    order->task.purpose = ORDER_FIRST_RUN;
    if (order->listed) {
        /* Only here is the victim known in time to try it before another test can do lasting harm.
         */
        bool is_alone = order->isolation && !order->state->rounds->len;
        g_autoptr(TestSet) all = test_set_range(0, is_alone ? 0 : order->listed->victim);
        order->task.purpose = is_alone ? ORDER_ALONE : ORDER_FIRST_RUN;
        order_task_plan(&order->task, order->listed, (OrderTopic){ 0 }, all, NULL);
        order->task.listed = order->listed->stored;
    }
    return json_object();
}

static void introduce(OrderDriver *order, const OrderInquiry *inquiry)
{
    static const char *const items[] = {
        [ITEMS_TESTS] = "test",
        [ITEMS_FILES] = "loaded file",
        [ITEMS_SUBTESTS] = "subtest",
        [ITEMS_ALL_TESTS] = "test",
    };
    const OrderSuite *suite = inquiry->suite;
    if (!order_topic_equal(order->told, inquiry->topic))
        console_say(CONSOLE_PROGRESS, "victim: %s, after %s", suite->tests[suite->victim].id,
                    plural(suite->victim, items[inquiry->topic.items]).text);
    order->told = inquiry->topic;
}

static json_t *plan_later_run(OrderDriver *order, const OrderInquiry *inquiry)
{
    const json_t *given = json_object_get(order->session->options, "run-cost");
    g_autofree double *each = g_new(double, inquiry->suite->victim);
    OrderCosts costs = order_measure_costs(order->state, inquiry->suite,
                                           given ? json_number_value(given) : -1, each);
    json_t *data =
        order_task_plan_next(&order->task, inquiry, &costs, order->session->path, &order->error);
    if (data)
        introduce(order, inquiry);
    return data;
}

static Figure activity(const OrderDriver *order, guint tests)
{
    static const char *const activities[] = {
        [ORDER_FIRST_RUN] = "reproducing",
        [ORDER_REPRODUCE] = "reproducing",
        [ORDER_ALONE] = "trying the victim alone",
        [ORDER_SCAN] = "scanning",
        [ORDER_REDUCE] = "reducing",
        [ORDER_CONFIRM] = "confirming",
        [ORDER_CONTROL] = "trying without the victim",
        [ORDER_CHECK_COMMAND] = "checking the command",
    };
    const char *doing = activities[order->task.purpose];
    return tests > 1 ? figure("%s, %u tests", doing, tests) : figure("%s", doing);
}

static Next next_trial(void *self, G_GNUC_UNUSED const Worker *worker, Trial *trial)
{
    OrderDriver *order = self;
    const json_t *options = order->session->options;
    if (order->has_problem || order->state->rounds->len >= json_get_limit(options, "max-runs"))
        return NEXT_DONE;
    const OrderInquiry *inquiry = focus(order);
    json_t *data = inquiry ? plan_later_run(order, inquiry) : plan_first_run(order);
    if (!data)
        return NEXT_DONE;
    const json_t *timeout = json_object_get(options, "test-timeout");
    if (timeout)
        order->task.timeout = json_number_value(timeout);
    else if (inquiry)
        order->task.timeout = order_hang_limit(order->state, inquiry->suite,
                                               runner_follows_tests(order->task.suite.runner));
    order->activity = activity(order, order->task.plan.count);
    *trial = (Trial){ order->head.commit, order->head.dirty, .data = data };
    return NEXT_TRIAL;
}

static bool start_afresh(OrderDriver *order, GError **error)
{
    if (order->isolation)
        return isolation_begin_run(order->isolation, error);
    const char *reset[] = { "/bin/sh", "-c", json_get_text(order->session->options, "reset"),
                            NULL };
    bool is_reset =
        process_succeeds(&(ChildSpec){ .argv = reset, .dir = order->task.suite.dir }, error);
    g_prefix_error(error, "--reset: ");
    return is_reset;
}

static RunEnd perform(void *self, const Site *site, Iteration *iteration, GError **error)
{
    OrderDriver *order = self;
    return start_afresh(order, error) ? order_task_run(&order->task, site, iteration, error)
                                      : RUN_FAILED;
}

static EditFinding find_edits(void *self)
{
    OrderDriver *order = self;
    EditFinding edit = head_judge_run(&order->head);
    if (edit == EDIT_FOUND && order->isolation)
        isolation_note_edit(order->isolation);
    if (edit != EDIT_FOUND || order->state->rounds->len) {
        order->was_edited = edit == EDIT_FOUND;
        return edit;
    }
    /* No run counts yet, so the search can be about the files as they are now. */
    location_accept_head(order->session->location, &order->head);
    return EDIT_TOLERATED;
}

static bool annotate(void *self, G_GNUC_UNUSED const Worker *worker, Iteration *iteration,
                     G_GNUC_UNUSED GError **error)
{
    const OrderDriver *order = self;
    if (order->was_edited)
        order_round_set_problem(
            iteration->data, "The checkout was edited, so later runs would test other code. "
                             "Undo that and resume, or resume if it cannot matter to the tests.");
    if (order->isolation)
        isolation_end_run(order->isolation, iteration->data);
    return true;
}

static char *status(void *self)
{
    const OrderDriver *order = self;
    guint suspects = order->state->last ? order->state->last->suspects : 0;
    if (!suspects)
        return g_strdup(order->activity.text);
    return g_strdup_printf("%s; %s", order->activity.text, plural(suspects, "suspect").text);
}

static void tell_of_first_run(const OrderDriver *order, size_t orders_before)
{
    const OrderState *state = order->state;
    size_t orders = g_hash_table_size(state->passed_orders);
    if (!orders_before && orders)
        console_notice("no test failed; trying up to %d times. For a test that only fails alone, "
                       "interrupt and give --victim",
                       ORDER_FIRST_RUN_LIMIT);
    if (orders_before == 1 && orders == 2)
        console_notice("the order changes between runs; trying for one that fails. If you have "
                       "the seed of a failure, interrupt and add it to the command");
    const OrderSuite *suite = state->first ? focus(order)->suite : NULL;
    if (suite && suite->seed && !json_get_bool(suite->stored, "seed_given"))
        console_notice("the command names no seed, so its order may change between runs; keeping "
                       "to this run's, of seed %s",
                       suite->seed);
}

static void record(void *self, const Iteration *iteration)
{
    OrderDriver *order = self;
    size_t orders = g_hash_table_size(order->state->passed_orders);
    bool was_tidy = order->state->is_tidy;
    order_state_record(order->state, iteration);
    const OrderRound *round = order->state->last;
    order->has_problem = round->problem || order->state->misfit;
    order->activity = activity(order, round->ran);
    if (console_is_live()) /* there the loop keeps no line for each round */
        console_say(CONSOLE_PROGRESS, "%s: %s in %s", order->activity.text,
                    order_result_name(round->result), duration(iteration->seconds).text);
    if (round->why && round->purpose != ORDER_CHECK_COMMAND)
        console_say(CONSOLE_PROGRESS, "%s", round->why);
    if (round->purpose == ORDER_FIRST_RUN)
        tell_of_first_run(order, orders);
    if (order->state->is_tidy && !was_tidy)
        isolation_announce(order->isolation);
}

/* So that the report holds a command for the smallest set, wherever the search stopped. */
static bool note_command(OrderDriver *order, const OrderInquiry *inquiry, GError **error)
{
    const TestSet *smallest = order_inquiry_findings(inquiry).smallest;
    if (!smallest || order_inquiry_command_works(inquiry))
        return true;
    g_autofree char *command =
        order_task_unchecked_command(&order->task, inquiry, order->session->path, error);
    if (!command)
        return false;
    g_autofree char *shown = secrets_masked(command);
    g_autoptr(json_t) note = json_pack("{sssiso}", "type", "order-command", "size", smallest->len,
                                       "command", json_text(shown));
    order_topic_encode(inquiry->topic, note);
    return journal_append_record(order->session->journal, note, error);
}

static bool note_commands(OrderDriver *order, GError **error)
{
    for (guint i = 0; i < order->state->inquiries->len; i++)
        if (order->state->inquiries->pdata[i] &&
            !note_command(order, order->state->inquiries->pdata[i], error))
            return false;
    return true;
}

static bool find_runner(OrderDriver *order, GError **error)
{
    const Session *session = order->session;
    const char *list = json_get_text(session->options, "tests");
    const char *named = order->state->first
                            ? json_get_text_or(order->state->first->suite, "runner", "")
                        : order->results ? runner_results.name
                                         : json_get_text(session->options, "runner");
    order->task.suite.runner =
        named ? runner_find(named) : runner_guess((const char *const *)order->argv);
    if (list && !order->listed && !order->state->first) {
        g_autoptr(json_t) listed = order_suite_from_list(list, order->task.victim, error);
        order->listed = order_suite_decode(listed, (OrderTopic){ 0 });
        if (!order->listed)
            return false;
    }
    return order->task.suite.runner || fail(error, "%s: unknown test runner", session->path);
}

static bool prepare(OrderDriver *order, GError **error)
{
    const Session *session = order->session;
    g_autoptr(json_t) header = json_copy(session->header);
    if (!commands_restore(header, session->secrets, error))
        return false;
    order->argv = json_to_strv(json_object_get(header, "command"));
    if (!order->argv[0])
        return fail(error, "%sgive the command that runs the tests after `--`",
                    json_get_bool(session->options, "resume") ? "no report to resume; " : "");
    order->state = session->resumed ? order_state_load(session->resumed, error) : order_state_new();
    order->scratch = order->state ? g_dir_make_tmp("bisector-order-XXXXXX", error) : NULL;
    if (!order->scratch)
        return false;
    order_state_retry(order->state);
    const char *results = json_get_text(session->options, "results");
    order->results = results ? g_canonicalize_filename(results, session->location->dir) : NULL;
    order->task = (OrderTask){
        .suite = { .argv = (const char *const *)order->argv,
                   .dir = session->location->dir,
                   .results = order->results },
        .victim = json_get_text(session->header, "victim"),
        .scratch = order->scratch,
    };
    return find_runner(order, error);
}

LoopEnd order_run(Session *session, json_t *listed, GError **error)
{
    g_auto(OrderDriver) order = { .session = session,
                                  .listed = order_suite_decode(listed, (OrderTopic){ 0 }),
                                  .told.items = ITEMS_COUNT };
    if (!prepare(&order, error) || !session_begin(session, error))
        return LOOP_FAILED;
    bool has_reset = json_get_text(session->options, "reset");
    if (!has_reset || order.state->is_tidy)
        order.isolation = isolation_new(session, order.state, &order.task);
    if (has_reset) /* only so that it returns what a killed search had set aside */
        g_clear_pointer(&order.isolation, isolation_free);
    location_accept_head(session->location, &order.head);
    Driver driver = {
        &order,           next_trial,       .perform = perform,      .annotate = annotate,
        .record = record, .status = status, .find_edits = find_edits
    };
    LoopEnd end = loop_run(session, &driver, error);
    if (end != LOOP_FAILED && order.error) {
        g_propagate_error(error, g_steal_pointer(&order.error));
        return LOOP_FAILED;
    }
    return end == LOOP_FAILED || !note_commands(&order, error) ? LOOP_FAILED : end;
}
