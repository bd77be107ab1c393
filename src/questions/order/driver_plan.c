#include "src/questions/order/driver_plan.h"

#include "reports/file/siblings.h"
#include "src/base/files.h"

enum { COMMAND_TESTS_LIMIT = 20 }; /* with more, an unfinished search leaves them in a file */

void order_task_clear_plan(OrderTask *task)
{
    g_free(task->plan.ids);
    g_free(task->plan.selectors);
    g_free(task->plan.unloaded);
    task->plan = (TestPlan){ 0 };
    g_clear_pointer(&task->shell, g_free);
}

static void plan_add(TestPlan *plan, const OrderTest *test)
{
    plan->ids[plan->count] = (char *)test->id;
    plan->selectors[plan->count++] = (char *)(test->selector ? test->selector : test->id);
}

static char **files_left_out(const OrderSuite *suite, const GArray *loaded)
{
    char **files = g_new0(char *, suite->victim + 1);
    for (guint file = 0, next = 0; file < suite->victim; file++)
        if (next < loaded->len && test_set_at(loaded, next) == file)
            next++;
        else
            files[file - next] = (char *)suite->tests[file].id;
    return files;
}

void order_task_plan(OrderTask *task, const OrderSuite *suite, OrderTopic topic,
                     const GArray *tests, const GArray *probes)
{
    const OrderTest *victim = &suite->tests[suite->victim];
    guint n_probes = probes ? probes->len : 0, room = tests->len + n_probes + 2;
    TestPlan *plan = &task->plan;
    order_task_clear_plan(task);
    task->topic = topic;
    task->suite.runner = runner_find(suite->runner);
    task->suite.seed = suite->seed;
    task->suite.scope = suite->scope;
    task->suite.operands = (const char *const *)suite->operands;
    task->suite.options = (const char *const *)suite->options;
    *plan = (TestPlan){ g_new0(char *, room), g_new0(char *, room), .parent = suite->parent };
    if (topic.items == ITEMS_FILES)
        plan->unloaded = files_left_out(suite, tests);
    for (guint i = 0, probe = 0; !plan->unloaded && i < tests->len; i++) {
        if (probe < n_probes && test_set_at(probes, probe) == i) {
            plan_add(plan, victim);
            probe++;
        }
        plan_add(plan, &suite->tests[test_set_at(tests, i)]);
    }
    plan_add(plan, victim);
}

static json_t *plan_trial(OrderTask *task, const OrderInquiry *inquiry, const OrderCosts *costs)
{
    g_autoptr(OrderTrial) trial = order_search_next(inquiry->search, costs);
    if (!trial)
        return NULL;
    order_task_plan(task, inquiry->suite, inquiry->topic, trial->tests, trial->probes);
    task->purpose = trial->purpose;
    if (trial->probes->len)
        task->plan.stop_at = order_result_name(trial->stop_at);
    return order_trial_encode(trial);
}

static json_t *plan_control(OrderTask *task, const OrderInquiry *inquiry)
{
    g_autoptr(TestSet) tests = NULL;
    task->attempt = order_inquiry_control(inquiry, &tests);
    if (!tests)
        return NULL;
    order_task_plan(task, inquiry->suite, inquiry->topic, tests, NULL);
    task->plan.ids[--task->plan.count] = NULL; /* the victim */
    task->purpose = ORDER_CONTROL;
    return json_object();
}

/* For the plan as it stands. The files lie beside the report. */
static char *command_from_files(const OrderTask *task, const char *report, GError **error)
{
    g_autofree char *name = sibling_path(report, SIBLING_REPRODUCE);
    g_autofree char *own =
        task->topic.victim ? g_strdup_printf("%s/%u", name, task->topic.victim) : NULL;
    g_autofree char *dir = g_canonicalize_filename(own ? own : name, NULL);
    return make_dirs(dir, error)
               ? runner_reproduce_from_files(&task->suite, &task->plan, dir, error)
               : NULL;
}

static json_t *plan_check(OrderTask *task, const OrderInquiry *inquiry, const char *report,
                          GError **error)
{
    if (!order_inquiry_next_check(inquiry, &task->attempt))
        return NULL;
    order_task_plan(task, inquiry->suite, inquiry->topic, order_inquiry_findings(inquiry).smallest,
                    NULL);
    task->purpose = ORDER_CHECK_COMMAND;
    task->shell = task->attempt == ATTEMPT_FROM_FILES
                      ? command_from_files(task, report, error)
                      : task->suite.runner->reproduce(&task->suite, &task->plan, task->attempt);
    return task->shell ? json_object() : NULL;
}

json_t *order_task_plan_next(OrderTask *task, const OrderInquiry *inquiry, const OrderCosts *costs,
                             const char *report, GError **error)
{
    json_t *data = plan_trial(task, inquiry, costs);
    data = data ? data : plan_control(task, inquiry);
    return data ? data : plan_check(task, inquiry, report, error);
}

char *order_task_unchecked_command(OrderTask *task, const OrderInquiry *inquiry, const char *report,
                                   GError **error)
{
    const TestSet *smallest = order_inquiry_findings(inquiry).smallest;
    order_task_plan(task, inquiry->suite, inquiry->topic, smallest, NULL);
    if (!task->suite.runner->can_scan && !order_inquiry_needs_files(inquiry) &&
        smallest->len <= COMMAND_TESTS_LIMIT)
        return task->suite.runner->reproduce(&task->suite, &task->plan, 0);
    return command_from_files(task, report, error);
}
