#include "src/questions/order/driver.h"

#include "reports/file/siblings.h"
#include "reports/render/figure.h"
#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/secrets.h"
#include "src/base/text.h"
#include "src/engine/session_commands.h"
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
    OrderSuite *listed; /* by `--tests`; or NULL */
    char **argv;
    char *scratch;
    const OrderSuite *suite; /* the listed one or the state's; NULL until it is known */
    OrderTask task;          /* the one running, or the last */
    Figure activity;
    Head head;
    bool was_edited; /* for good, since the first run */
    bool has_problem;
    GError *error;
} OrderDriver;

static void task_clear_plan(OrderTask *task)
{
    g_free(task->plan.ids);
    g_free(task->plan.selectors);
    g_clear_pointer(&task->shell, g_free);
}

static void order_clear(OrderDriver *order)
{
    if (order->scratch)
        remove_tree(order->scratch, NULL);
    order_state_free(order->state);
    order_suite_free(order->listed);
    g_strfreev(order->argv);
    g_free(order->scratch);
    task_clear_plan(&order->task);
    head_clear(&order->head);
    g_clear_error(&order->error);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OrderDriver, order_clear)

/* Borrows from the suite. */
static void adopt_suite(OrderDriver *order, const OrderSuite *suite)
{
    order->suite = suite;
    TestSuite *known = &order->task.suite;
    known->runner = runner_find(suite->runner);
    known->seed = suite->seed;
    known->scope = suite->scope;
    known->operands = (const char *const *)suite->operands;
    known->options = (const char *const *)suite->options;
}

static void plan_add(TestPlan *plan, const OrderTest *test)
{
    plan->ids[plan->count] = (char *)test->id;
    plan->selectors[plan->count++] = (char *)(test->selector ? test->selector : test->id);
}

/* The victim goes in at each probe, which may be NULL, and at the end. */
static void set_plan(OrderDriver *order, const GArray *tests, const GArray *probes)
{
    const OrderTest *all = order->suite->tests, *victim = &all[order->suite->victim];
    guint n_probes = probes ? probes->len : 0, room = tests->len + n_probes + 2;
    TestPlan *plan = &order->task.plan;
    task_clear_plan(&order->task);
    *plan = (TestPlan){ .ids = g_new0(char *, room), .selectors = g_new0(char *, room) };
    for (guint i = 0, probe = 0; i < tests->len; i++) {
        if (probe < n_probes && test_set_at(probes, probe) == i) {
            plan_add(plan, victim);
            probe++;
        }
        plan_add(plan, &all[test_set_at(tests, i)]);
    }
    plan_add(plan, victim);
}

/* Like the next two, it readies the task and returns the start of its data; NULL: no run. */
static json_t *plan_first_run(OrderDriver *order)
{
    if (order->state->first_runs >= ORDER_FIRST_RUN_LIMIT)
        return NULL;
    order->task.purpose = ORDER_FIRST_RUN;
    if (order->listed) {
        g_autoptr(TestSet) all = test_set_range(0, order->listed->victim);
        set_plan(order, all, NULL);
        order->task.listed = order->listed->stored;
    }
    return json_object();
}

static json_t *plan_trial(OrderDriver *order)
{
    const json_t *given = json_object_get(order->session->options, "run-cost");
    g_autofree double *each = g_new(double, order->suite->victim);
    OrderCosts costs =
        order_measure_costs(order->state, given ? json_number_value(given) : -1, each);
    g_autoptr(OrderTrial) trial = order_search_next(order->state->search, &costs);
    if (!trial)
        return NULL;
    set_plan(order, trial->tests, trial->probes);
    order->task.purpose = trial->purpose;
    if (trial->probes->len)
        order->task.plan.stop_at = order_result_name(trial->stop_at);
    return order_trial_encode(trial);
}

/* For the plan as it stands. The files lie beside the report. */
static char *command_from_files(const OrderDriver *order, GError **error)
{
    g_autofree char *name = sibling_path(order->session->path, SIBLING_REPRODUCE);
    g_autofree char *dir = g_canonicalize_filename(name, NULL);
    return make_dirs(dir, error)
               ? runner_reproduce_from_files(&order->task.suite, &order->task.plan, dir, error)
               : NULL;
}

/* Enough that a sound command is seldom dropped for bad luck. */
static guint checks_needed(double rate)
{
    return rate >= 1 ? 2 : (guint)CLAMP(ceil(log(0.02) / log(1 - rate)), 2, MOST_CHECKS);
}

/* Tries the runner's own ways of running just the culprits, until one shows the failure. */
static json_t *plan_check(OrderDriver *order)
{
    const OrderState *state = order->state;
    OrderFindings found = order_search_findings(state->search);
    OrderTask *task = &order->task;
    if (found.status != ORDER_FOUND || !task->suite.runner->reports_tests ||
        order_state_command_works(state))
        return NULL;
    task->purpose = ORDER_CHECK_COMMAND;
    task->attempt = state->check ? state->check->attempt : 0;
    if (state->check &&
        (!state->check->in_order || state->check_tries >= checks_needed(found.rate))) {
        if (task->attempt++ == FROM_FILES)
            return NULL;
    }
    set_plan(order, found.smallest, NULL);
    if (task->attempt >= 0 && (guint)task->attempt < task->suite.runner->attempts) {
        task->shell = task->suite.runner->reproduce(&task->suite, &task->plan, task->attempt);
    } else {
        task->attempt = FROM_FILES;
        task->shell = command_from_files(order, &order->error);
    }
    return task->shell ? json_object() : NULL;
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
    json_t *data = order->state->search ? plan_trial(order) : plan_first_run(order);
    if (!data && order->state->search)
        data = plan_check(order);
    if (!data)
        return NEXT_DONE;
    const json_t *timeout = json_object_get(options, "test-timeout");
    order->task.timeout =
        timeout ? json_number_value(timeout)
                : order_hang_limit(order->state, order->task.suite.runner->reports_tests);
    order->activity = activity(order, order->task.plan.count);
    *trial = (Trial){ order->head.commit, order->head.dirty, .data = data };
    return NEXT_TRIAL;
}

static RunEnd perform(void *self, const Site *site, Iteration *iteration, GError **error)
{
    return order_task_run(&((OrderDriver *)self)->task, site, iteration, error);
}

static EditFinding find_edits(void *self)
{
    OrderDriver *order = self;
    EditFinding edit = head_judge_run(&order->head);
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
    if (((OrderDriver *)self)->was_edited)
        order_round_set_problem(
            iteration->data, "The checkout was edited, so later runs would test other code. "
                             "Undo that and resume, or resume if it cannot matter to the tests.");
    return true;
}

static char *status(void *self)
{
    const OrderDriver *order = self;
    const TestSet *smallest = order_state_smallest(order->state);
    if (!smallest)
        return g_strdup(order->activity.text);
    return g_strdup_printf("%s; %s", order->activity.text, plural(smallest->len, "suspect").text);
}

static void introduce_suite(const OrderSuite *suite)
{
    size_t others = g_strv_length(suite->failing);
    console_say(CONSOLE_PROGRESS, "victim: %s, after %u test%s", suite->tests[suite->victim].id,
                suite->victim, plural_s(suite->victim));
    if (others)
        console_notice("%zu other test%s failed too; pick another victim with --victim", others,
                       plural_s(others));
    if (suite->seed && !suite->seed_given)
        console_notice("the command names no seed, so its order may change between runs; keeping "
                       "to this run's, of seed %s",
                       suite->seed);
}

static void record(void *self, const Iteration *iteration)
{
    OrderDriver *order = self;
    size_t orders = g_hash_table_size(order->state->passed_orders);
    order_state_record(order->state, iteration);
    const OrderRound *round = order->state->last;
    order->has_problem = round->problem || order->state->misfit;
    order->activity = activity(order, round->ran);
    if (console_is_live()) /* there the loop keeps no line for each round */
        console_say(CONSOLE_PROGRESS, "%s: %s in %s", order->activity.text,
                    order_result_name(round->result), duration(iteration->seconds).text);
    if (round->why && round->purpose != ORDER_CHECK_COMMAND)
        console_say(CONSOLE_PROGRESS, "%s", round->why);
    if (!orders && g_hash_table_size(order->state->passed_orders))
        console_notice("no test failed; trying up to %d times. For a test that only fails alone, "
                       "interrupt and give --victim",
                       ORDER_FIRST_RUN_LIMIT);
    if (orders == 1 && g_hash_table_size(order->state->passed_orders) == 2)
        console_notice("the order changes between runs; trying for one that fails. If you have "
                       "the seed of a failure, interrupt and add it to the command");
    if (round->purpose == ORDER_FIRST_RUN && order->state->suite) {
        adopt_suite(order, order->state->suite);
        introduce_suite(order->state->suite);
    }
}

/* So that the report holds a command for the smallest set, wherever the search stopped. */
static bool note_command(OrderDriver *order, GError **error)
{
    const OrderState *state = order->state;
    const TestSet *smallest = order_state_smallest(state);
    if (!smallest || order_state_command_works(state))
        return true;
    set_plan(order, smallest, NULL);
    const OrderTask *task = &order->task;
    /* An unchecked command must be one that is sure to keep the order. */
    bool is_inline = !task->suite.runner->can_scan && smallest->len <= COMMAND_TESTS_LIMIT;
    g_autofree char *command = is_inline
                                   ? task->suite.runner->reproduce(&task->suite, &task->plan, 0)
                                   : command_from_files(order, error);
    if (!command)
        return false;
    g_autofree char *shown = secrets_masked(command);
    g_autoptr(json_t) note = json_pack("{sssiso}", "type", "order-command", "size", smallest->len,
                                       "command", json_text(shown));
    return journal_append_record(order->session->journal, note, error);
}

static bool find_suite(OrderDriver *order, GError **error)
{
    const Session *session = order->session;
    const char *list = json_get_text(session->options, "tests");
    const char *named = json_get_text(session->options, "runner");
    order->task.suite.runner =
        named ? runner_find(named) : runner_guess((const char *const *)order->argv);
    if (list && !order->listed && !order->state->suite) {
        g_autoptr(json_t) listed = order_suite_from_list(list, order->task.victim, error);
        order->listed = order_suite_decode(listed);
        if (!order->listed)
            return false;
    }
    if (order->state->suite || order->listed)
        adopt_suite(order, order->state->suite ? order->state->suite : order->listed);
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
    g_auto(OrderDriver) order = { .session = session, .listed = order_suite_decode(listed) };
    if (!prepare(&order, error) || !session_begin(session, error))
        return LOOP_FAILED;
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
    return end == LOOP_FAILED || !note_command(&order, error) ? LOOP_FAILED : end;
}
