#include "src/questions/order/driver.h"

#include "reports/file/siblings.h"
#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/text.h"
#include "src/questions/order/driver_first.h"
#include "src/questions/order/driver_task.h"
#include "src/questions/order/driver_timing.h"

#include <math.h>

enum {
    FROM_FILES = -1,          /* the last attempt at a command */
    COMMAND_TESTS_LIMIT = 20, /* with more, an unfinished search leaves them in a file */
    MOST_CHECKS = 12,         /* of one command */
};

typedef struct {
    Session *session;
    OrderState *state;
    json_t *listed;
    char **argv, **operands, **options;
    char *scratch;
    TestRun *tests; /* by index, the victim last; NULL until the suite is known */
    double *costs;
    OrderTask task; /* the one running, or the last */
    char *activity;
    bool has_problem;
    GError *error;
} Order;

static void order_clear(Order *order)
{
    if (order->scratch)
        remove_tree(order->scratch, NULL);
    order_state_free(order->state);
    json_decref(order->listed);
    g_strfreev(order->argv);
    g_strfreev(order->operands);
    g_strfreev(order->options);
    g_free(order->scratch);
    g_free(order->tests);
    g_free(order->costs);
    g_clear_pointer(&order->task.plan.tests, g_ptr_array_unref);
    g_free(order->task.shell);
    g_free(order->activity);
    g_clear_error(&order->error);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Order, order_clear)

/* Borrows from the suite. */
static void adopt_suite(Order *order, const json_t *suite)
{
    const json_t *ids = json_object_get(suite, "tests");
    const json_t *selectors = json_object_get(suite, "selectors");
    order->tests = g_new0(TestRun, json_array_size(ids));
    order->costs = g_new(double, json_array_size(ids));
    for (size_t i = 0; i < json_array_size(ids); i++) {
        order->tests[i].id = json_string_value(json_array_get(ids, i));
        order->tests[i].selector = json_string_value(json_array_get(selectors, i));
    }
    order->operands = json_to_strv(json_object_get(suite, "operands"));
    order->options = json_to_strv(json_object_get(suite, "options"));
    TestSuite *known = &order->task.suite;
    known->runner = runner_find(json_get_text(suite, "runner"));
    known->seed = json_get_text(suite, "seed");
    known->scope = json_get_text(suite, "scope");
    known->operands = (const char *const *)order->operands;
    known->options = (const char *const *)order->options;
}

/* The victim goes in at each probe, which may be NULL, and at the end. */
static void set_plan(Order *order, const GArray *tests, const GArray *probes, guint victim)
{
    TestPlan *plan = &order->task.plan;
    g_clear_pointer(&plan->tests, g_ptr_array_unref);
    g_clear_pointer(&order->task.shell, g_free);
    *plan = (TestPlan){ g_ptr_array_sized_new(tests->len + 1), NULL };
    for (guint i = 0, probe = 0; i < tests->len; i++) {
        if (probes && probe < probes->len && test_set_at(probes, probe) == i) {
            g_ptr_array_add(plan->tests, &order->tests[victim]);
            probe++;
        }
        g_ptr_array_add(plan->tests, &order->tests[test_set_at(tests, i)]);
    }
    g_ptr_array_add(plan->tests, &order->tests[victim]);
}

static json_t *plan_first_run(Order *order)
{
    if (order->state->first_runs >= ORDER_FIRST_RUN_LIMIT)
        return NULL;
    json_t *data = json_pack("{ss}", "purpose", "first");
    if (order->listed) {
        guint victim = json_array_size(json_object_get(order->listed, "tests")) - 1;
        g_autoptr(TestSet) all = test_set_range(0, victim);
        set_plan(order, all, NULL, victim);
        json_object_set(data, "suite", order->listed);
    }
    return data;
}

static json_t *plan_trial(Order *order)
{
    const json_t *given = json_object_get(order->session->options, "run-cost");
    OrderCosts costs =
        order_measure_costs(order->state, given ? json_number_value(given) : -1, order->costs);
    g_autoptr(OrderTrial) trial = order_search_next(order->state->search, &costs);
    if (!trial)
        return NULL;
    set_plan(order, trial->tests, trial->probes, order_state_tests(order->state));
    if (trial->probes->len)
        order->task.plan.stop_at = order_result_name(trial->stop_at);
    return order_trial_encode(trial);
}

/* For the plan as it stands. The files lie beside the report. */
static char *command_from_files(const Order *order, GError **error)
{
    g_autofree char *name = sibling_path(order->session->path, SIBLING_REPRODUCE);
    g_autofree char *dir = g_canonicalize_filename(name, NULL);
    if (g_mkdir_with_parents(dir, 0777) == 0)
        return runner_reproduce_from_files(&order->task.suite, &order->task.plan, dir, error);
    error_set_errno(error, "cannot create %s", dir);
    return NULL;
}

/* Enough that a sound command is seldom dropped for bad luck. */
static guint checks_needed(double rate)
{
    return rate >= 1 ? 2 : (guint)CLAMP(ceil(log(0.02) / log(1 - rate)), 2, MOST_CHECKS);
}

/* Tries the runner's own ways of running just the culprits, until one shows the failure. */
static json_t *plan_check(Order *order)
{
    const OrderState *state = order->state;
    OrderAnswer answer = order_search_answer(state->search);
    OrderTask *task = &order->task;
    if (answer.status != ORDER_FOUND || !task->suite.runner->reports_tests ||
        order_state_command_works(state))
        return NULL;
    int attempt = (int)json_get_int(state->check, "attempt");
    if (state->check && (!json_get_bool(state->check, "in_order") ||
                         state->check_tries >= checks_needed(answer.rate))) {
        if (attempt++ == FROM_FILES)
            return NULL;
    }
    set_plan(order, answer.smallest, NULL, order_state_tests(state));
    if (attempt != FROM_FILES)
        task->shell = task->suite.runner->reproduce(&task->suite, &task->plan, attempt);
    if (!task->shell) {
        attempt = FROM_FILES;
        task->shell = command_from_files(order, &order->error);
    }
    return task->shell ? json_pack("{sssiso}", "purpose", "command", "attempt", attempt, "command",
                                   json_text(task->shell))
                       : NULL;
}

static char *describe(const json_t *data, guint tests)
{
    static const char *const activities[][2] = {
        { "first", "reproducing" },
        { "whole", "reproducing" },
        { "alone", "trying the victim alone" },
        { "scan", "scanning" },
        { "reduce", "reducing" },
        { "confirm", "confirming" },
        { "command", "checking the command" },
    };
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(activities) && !order_purpose_is(data, activities[i][0]))
        i++;
    return tests > 1 ? g_strdup_printf("%s, %u tests", activities[i][1], tests)
                     : g_strdup(activities[i][1]);
}

static Next next_trial(void *self, G_GNUC_UNUSED const Worker *worker, Trial *trial)
{
    Order *order = self;
    const json_t *options = order->session->options;
    if (order->has_problem ||
        json_array_size(order->state->rounds) >= json_get_limit(options, "max-runs"))
        return NEXT_DONE;
    json_t *data = order->state->search ? plan_trial(order) : plan_first_run(order);
    if (!data && order->state->search)
        data = plan_check(order);
    if (!data)
        return NEXT_DONE;
    const json_t *timeout = json_object_get(options, "test-timeout");
    order->task.timeout =
        timeout ? json_number_value(timeout)
                : order_hang_limit(order->state, order->task.suite.runner->reports_tests);
    g_free(order->activity);
    order->activity = describe(data, order->task.plan.tests ? order->task.plan.tests->len : 0);
    *trial = (Trial){ .commit = g_intern_string(order->session->location->commit), .data = data };
    return NEXT_TRIAL;
}

static RunEnd perform(void *self, const Site *site, Iteration *iteration, GError **error)
{
    return order_task_run(&((Order *)self)->task, site, iteration, error);
}

static char *status(void *self)
{
    const Order *order = self;
    const OrderSearch *search = order->state->search;
    const TestSet *smallest = search ? order_search_answer(search).smallest : NULL;
    if (!smallest)
        return g_strdup(order->activity);
    return g_strdup_printf("%s; %u suspect%s", order->activity, smallest->len,
                           plural_s(smallest->len));
}

static void introduce_suite(const OrderState *state)
{
    guint count = order_state_tests(state);
    size_t others = json_array_size(json_object_get(state->suite, "failing"));
    const char *seed = json_get_text(state->suite, "seed");
    console_say(CONSOLE_PROGRESS, "victim: %s, after %u test%s",
                order_state_text(state, "tests", count), count, plural_s(count));
    if (others)
        console_notice("%zu other test%s failed too; pick another victim with --victim", others,
                       plural_s(others));
    if (seed && !json_get_bool(state->suite, "seed_given"))
        console_notice("the command names no seed, so its order may change between runs; keeping "
                       "to this run's, of seed %s",
                       seed);
}

static void record(void *self, const Iteration *iteration)
{
    Order *order = self;
    const json_t *data = iteration->data;
    size_t orders = json_object_size(order->state->passed_orders);
    order_state_record(order->state, iteration);
    order->has_problem = json_get_text(data, "problem") || order->state->misfit;
    g_free(order->activity);
    order->activity = describe(data, json_get_int(data, "ran"));
    g_autofree char *took = format_duration(iteration->seconds);
    if (console_is_live()) /* there the loop keeps no line for each round */
        console_say(CONSOLE_PROGRESS, "%s: %s in %s", order->activity,
                    order_result_name(order_result_of(data)), took);
    if (json_get_text(data, "why") && !order_purpose_is(data, "command"))
        console_say(CONSOLE_PROGRESS, "%s", json_get_text(data, "why"));
    if (!orders && json_object_size(order->state->passed_orders))
        console_notice("no test failed; trying up to %d times. For a test that only fails alone, "
                       "interrupt and give --victim",
                       ORDER_FIRST_RUN_LIMIT);
    if (orders == 1 && json_object_size(order->state->passed_orders) == 2)
        console_notice("the order changes between runs; trying for one that fails. If you have "
                       "the seed of a failure, interrupt and add it to the command");
    if (order_purpose_is(data, "first") && order->state->suite) {
        if (!order->tests)
            adopt_suite(order, order->state->suite);
        introduce_suite(order->state);
    }
}

/* So that the report holds a command for the smallest set, wherever the search stopped. */
static bool note_command(Order *order, GError **error)
{
    const OrderState *state = order->state;
    const TestSet *smallest = state->search ? order_search_answer(state->search).smallest : NULL;
    if (!smallest || order_state_command_works(state))
        return true;
    set_plan(order, smallest, NULL, order_state_tests(state));
    const OrderTask *task = &order->task;
    /* An unchecked command must be one that is sure to keep the order. */
    bool is_inline = !task->suite.runner->can_scan && smallest->len <= COMMAND_TESTS_LIMIT;
    g_autofree char *command = is_inline
                                   ? task->suite.runner->reproduce(&task->suite, &task->plan, 0)
                                   : command_from_files(order, error);
    g_autoptr(json_t) note = json_pack("{sssiso}", "type", "order-command", "size", smallest->len,
                                       "command", json_text(command));
    return command && journal_append_record(order->session->journal, note, error);
}

static bool find_suite(Order *order, GError **error)
{
    const Session *session = order->session;
    const char *list = json_get_text(session->options, "tests");
    const char *named = json_get_text(session->options, "runner");
    order->task.suite.runner =
        named ? runner_find(named) : runner_guess((const char *const *)order->argv);
    if (list && !order->listed && !order->state->suite) {
        order->listed = order_suite_from_list(list, order->task.victim, error);
        if (!order->listed)
            return false;
    }
    if (order->state->suite || order->listed)
        adopt_suite(order, order->state->suite ? order->state->suite : order->listed);
    return order->task.suite.runner || fail(error, "%s: unknown test runner", session->path);
}

static bool prepare(Order *order, GError **error)
{
    const Session *session = order->session;
    order->argv = json_to_strv(json_object_get(session->header, "command"));
    if (!order->argv[0])
        return fail(error, "%sgive the command that runs the tests after `--`",
                    json_get_bool(session->options, "resume") ? "no report to resume; " : "");
    order->state = session->resumed ? order_state_load(session->resumed, error) : order_state_new();
    order->scratch = order->state ? g_dir_make_tmp("bisector-order-XXXXXX", error) : NULL;
    if (!order->scratch)
        return false;
    if (order->state->search)
        order_search_retry(order->state->search);
    order->task = (OrderTask){
        .suite = { .argv = (const char *const *)order->argv, .dir = session->location->dir },
        .victim = json_get_text(session->header, "victim"),
        .scratch = order->scratch,
    };
    return find_suite(order, error);
}

LoopEnd order_run(Session *session, json_t *listed, GError **error)
{
    g_auto(Order) order = { .session = session, .listed = json_incref(listed) };
    if (!prepare(&order, error) || !session_begin(session, error))
        return LOOP_FAILED;
    Driver driver = { &order, next_trial, .perform = perform, .record = record, .status = status };
    LoopEnd end = loop_run(session, &driver, error);
    if (end != LOOP_FAILED && order.error) {
        g_propagate_error(error, g_steal_pointer(&order.error));
        return LOOP_FAILED;
    }
    return end == LOOP_FAILED || !note_command(&order, error) ? LOOP_FAILED : end;
}
