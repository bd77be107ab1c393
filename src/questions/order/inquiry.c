#include "src/questions/order/inquiry.h"

#include "steps/runners/runner.h"

#include <math.h>

enum { MOST_CHECKS = 12, MOST_OTHERS = 5 };

OrderInquiry *order_inquiry_new(json_t *stored, OrderTopic topic)
{
    OrderSuite *suite = order_suite_decode(stored, topic);
    if (!suite)
        return NULL;
    OrderInquiry inquiry = { topic, suite,
                             .search = order_search_new(suite->victim, suite->can_scan) };
    return g_memdup2(&inquiry, sizeof inquiry);
}

void order_inquiry_free(OrderInquiry *inquiry)
{
    if (!inquiry)
        return;
    order_suite_free(inquiry->suite);
    order_search_free(inquiry->search);
    g_free(inquiry);
}

bool order_inquiry_record(OrderInquiry *inquiry, const OrderRound *round, const json_t *data)
{
    inquiry->last = round;
    if (round->purpose == ORDER_CONTROL) {
        Counts *counts = &inquiry->controls[CLAMP(round->attempt, 0, CONTROL_COUNT - 1)];
        (*(round->result == ORDER_PASS ? &counts->passed : &counts->failed))++;
        return true;
    }
    if (round->result == ORDER_FAIL)
        inquiry->symptom = round->symptom ? round->symptom : "fails";
    if (round->purpose == ORDER_CHECK_COMMAND) {
        bool is_same = inquiry->check && round->attempt == inquiry->check->attempt;
        inquiry->check_tries = is_same ? inquiry->check_tries + 1 : 1;
        inquiry->check = round;
        return true;
    }
    g_autoptr(OrderTrial) trial = order_trial_decode(data, inquiry->suite->victim);
    return trial && order_search_record(inquiry->search, trial, round->result, round->probes_run);
}

OrderFindings order_inquiry_findings(const OrderInquiry *inquiry)
{
    return order_search_findings(inquiry->search);
}

bool order_inquiry_is_alike(const OrderInquiry *inquiry)
{
    OrderStatus status = order_inquiry_findings(inquiry).status;
    return status == ORDER_FLAKY || status == ORDER_ALWAYS_FAILS || status == ORDER_NEVER_FAILS;
}

/* Enough that a failure at this rate is seldom missed by luck. */
static guint runs_to_show(double rate)
{
    return rate >= 1 ? 2 : (guint)CLAMP(ceil(log(0.02) / log(1 - rate)), 2, MOST_CHECKS);
}

/* The culprits, and then a test that is none. With no such test, the culprits alone. */
static TestSet *with_bystander(const TestSet *culprits, guint count)
{
    TestSet *tests = g_array_copy((GArray *)culprits);
    guint other = 0;
    while (other < culprits->len && test_set_at(culprits, other) == other)
        other++;
    if (other < count)
        g_array_append_val(tests, other);
    return tests;
}

static OrderControl control_due(const OrderInquiry *inquiry, const OrderFindings *found)
{
    const Counts *controls = inquiry->controls;
    if (!inquiry->suite->needs_controls)
        return CONTROL_NONE;
    if (found->status == ORDER_ALWAYS_FAILS)
        return !controls[CONTROL_OTHER].passed &&
                       controls[CONTROL_OTHER].failed < MIN(inquiry->suite->victim, MOST_OTHERS)
                   ? CONTROL_OTHER
                   : CONTROL_NONE;
    if (found->status != ORDER_FOUND || found->inverted)
        return CONTROL_NONE;
    OrderControl control = controls[CONTROL_CULPRITS].failed ? CONTROL_BYSTANDER : CONTROL_CULPRITS;
    guint enough = found->rate >= 1 ? 1 : runs_to_show(found->rate);
    return !controls[control].failed && controls[control].passed < enough ? control : CONTROL_NONE;
}

OrderControl order_inquiry_control(const OrderInquiry *inquiry, TestSet **tests)
{
    OrderFindings found = order_inquiry_findings(inquiry);
    OrderControl control = control_due(inquiry, &found);
    guint count = inquiry->suite->victim;
    if (tests && control == CONTROL_OTHER) {
        guint other = inquiry->controls[control].failed * count / MIN(count, MOST_OTHERS);
        *tests = test_set_range(other, other + 1);
    } else if (tests && control != CONTROL_NONE) {
        *tests = with_bystander(found.smallest, control == CONTROL_BYSTANDER ? count : 0);
    }
    return control;
}

const char *order_inquiry_doubt(const OrderInquiry *inquiry)
{
    if (inquiry->controls[CONTROL_BYSTANDER].failed)
        return "With the tests below, the command fails even when the victim is not listed. It "
               "must exit with the "
               "result of the last test alone. Mend that, give --results, or take them off the "
               "list.";
    if (inquiry->controls[CONTROL_OTHER].failed && !inquiry->controls[CONTROL_OTHER].passed)
        return "The command failed on every other test that it was given, too. It must run the "
               "tests in $BISECT_TESTS, and exit with the result of the last.";
    return NULL;
}

bool order_inquiry_command_works(const OrderInquiry *inquiry)
{
    return inquiry->check && inquiry->check->in_order &&
           inquiry->check->result ==
               (order_inquiry_findings(inquiry).inverted ? ORDER_PASS : ORDER_FAIL);
}

/* No runner has a flag to load a file and run none of its tests, or to run files in some order. */
bool order_inquiry_needs_files(const OrderInquiry *inquiry)
{
    return inquiry->topic.items == ITEMS_FILES || inquiry->topic.items == ITEMS_ALL_TESTS;
}

/* Tries the runner's own ways of running just the culprits, until one shows the failure. */
bool order_inquiry_next_check(const OrderInquiry *inquiry, int *attempt)
{
    OrderFindings found = order_inquiry_findings(inquiry);
    const OrderRunner *runner = runner_find(inquiry->suite->runner);
    const OrderRound *check = inquiry->check;
    if (found.status != ORDER_FOUND || !runner || !runner_follows_tests(runner) ||
        order_inquiry_command_works(inquiry))
        return false;
    *attempt = check ? check->attempt : 0;
    if (check && (!check->in_order || inquiry->check_tries >= runs_to_show(found.rate)) &&
        (*attempt)++ == ATTEMPT_FROM_FILES)
        return false;
    if ((guint)*attempt >= runner->attempts || order_inquiry_needs_files(inquiry))
        *attempt = ATTEMPT_FROM_FILES;
    return true;
}

bool order_inquiry_is_over(const OrderInquiry *inquiry)
{
    int attempt;
    return order_inquiry_findings(inquiry).status != ORDER_SEARCHING &&
           order_inquiry_control(inquiry, NULL) == CONTROL_NONE &&
           !order_inquiry_next_check(inquiry, &attempt);
}
