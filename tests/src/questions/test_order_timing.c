#include "src/questions/order/driver_timing.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static void add(OrderState *state, double seconds, const char *data)
{
    g_autoptr(Iteration) iteration = iteration_new();
    g_autofree char *text = g_strdelimit(g_strdup(data), "'", '"');
    iteration->seconds = seconds;
    iteration->data = json_loads(text, 0, NULL);
    order_state_record(state, iteration);
    assert_false(state->misfit);
}

static const OrderSuite *suite_of(OrderState *state)
{
    return order_state_latest(state, 0)->suite;
}

static void reported_durations_and_start_up_are_told_apart(void **unused)
{
    (void)unused;
    g_autoptr(OrderState) state = order_state_new();
    add(state, 103.5,
        "{'purpose':'first','result':'fail','ran':3,'test_seconds':101.5,"
        "'suite':{'tests':['a','b','v'],'seconds':[1,100,0.5]}}");
    add(state, 6, "{'purpose':'alone','result':'pass','ran':1,'test_seconds':4}");
    double tests[2];
    OrderCosts costs = order_measure_costs(state, suite_of(state), -1, tests);
    assert_float_equal(tests[0], 1, 1e-3);
    assert_float_equal(tests[1], 100, 1e-3);
    assert_float_equal(costs.victim, 4, 1e-3);
    assert_float_equal(costs.start, 2, 1e-3);
    assert_float_equal(order_measure_costs(state, suite_of(state), 20, tests).start, 20 * 35, 1e-2);
    assert_float_equal(order_hang_limit(state, suite_of(state), true), 1000, 1e-3);
}

static void without_durations_the_time_is_shared_out(void **unused)
{
    (void)unused;
    g_autoptr(OrderState) state = order_state_new();
    add(state, 40, "{'purpose':'first','result':'fail','ran':3,'suite':{'tests':['a','b','v']}}");
    add(state, 10, "{'purpose':'alone','result':'pass','ran':1}");
    add(state, 0.1, "{'purpose':'alone','result':'unknown','ran':1}");
    add(state, 900, "{'purpose':'whole','result':'fail','symptom':'hangs','ran':3}");
    double tests[2];
    OrderCosts costs = order_measure_costs(state, suite_of(state), -1, tests);
    assert_float_equal(costs.start, 10, 1e-3);
    assert_float_equal(tests[0], 10, 1.5);
    assert_float_equal(order_hang_limit(state, suite_of(state), false), 400, 1e-3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reported_durations_and_start_up_are_told_apart),
        cmocka_unit_test(without_durations_the_time_is_shared_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
