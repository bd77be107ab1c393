#include "stats/quantile.h"
#include "stats/shift.h"
#include "tests/support/metric_rig.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void assert_near(double value, double wanted)
{
    if (!(fabs(value - wanted) <= 1e-9 * fabs(wanted)))
        fail_msg("%.12g is not %.12g", value, wanted);
}

static void quantiles_in_place_agree_with_sorting(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t count = 1; count < 60; count++) {
        double numbers[60], sorted[60], share = g_rand_double(random);
        for (size_t i = 0; i < count; i++)
            numbers[i] = sorted[i] = g_rand_int_range(random, 1, 20);
        numbers_sort(sorted, count);
        assert_near(quantile_in_place(numbers, count, share),
                    quantile_of_sorted(sorted, count, share));
    }
}

/* Two rounds of three blocks a side have 400 orders, which this counts. */
static void p_is_the_share_of_orders_as_extreme(void **state G_GNUC_UNUSED)
{
    static const unsigned chosen[] = { 0x34, 0x2c }; /* a bit for each block that is new */
    unsigned counts[10] = { 0 }, observed = 0, as_high = 0;
    ShiftRun runs[12];
    for (unsigned order = 0; order < 64; order++) {
        unsigned pairs = 0;
        for (unsigned i = 0; i < 6; i++)
            pairs += (order >> i & 1) * __builtin_popcount(~order & ((1U << i) - 1));
        counts[pairs % 10] += __builtin_popcount(order) == 3;
        observed += order == chosen[0] || order == chosen[1] ? pairs : 0;
    }
    for (unsigned both = 0; both < 100; both++)
        as_high += both / 10 + both % 10 >= observed ? counts[both / 10] * counts[both % 10] : 0;
    for (unsigned i = 0; i < 12; i++)
        runs[i] = (ShiftRun){ i, i / 6, i % 6, chosen[i / 6] >> i % 6 & 1 };
    Shift shift = shift_of_shuffled(runs, 12, 0.05);
    assert_near(shift.test.p, 2 * as_high / 400.0);
    assert_near(shift.test.least, 2 / 400.0);
}

static void exact_numbers_differ_only_if_they_do(void **state G_GNUC_UNUSED)
{
    ShiftRun runs[100];
    for (size_t i = 0; i < 100; i++)
        runs[i] = (ShiftRun){ 0.1, .is_new = i >= 30 };
    assert_near(shift_of_stored(runs, 100, 0.05).test.p, 1);
    for (size_t i = 30; i < 100; i++)
        runs[i].number = 0.1001;
    Shift shift = shift_of_stored(runs, 100, 0.05);
    assert_true(shift.test.p < 1e-6);
    assert_near(shift.interval.low, 0.0001);
    assert_near(shift.interval.high, 0.0001);
}

static void shuffling_holds_false_alarms_on_any_rig(void **state G_GNUC_UNUSED)
{
    for (MetricRig rig = 0; rig < METRIC_RIG_LAYOUT; rig++)
        assert_true(
            simulate_metric_comparisons((MetricTrial){ rig, true, 20, 0 }, 200).significant < 0.09);
    assert_true(simulate_metric_comparisons((MetricTrial){ METRIC_RIG_BURST, true, 20, 2 }, 100)
                    .regressions > 0.7);
}

static void stored_runs_allow_for_drift(void **state G_GNUC_UNUSED)
{
    static const MetricRig rigs[] = { METRIC_RIG_CORRELATED, METRIC_RIG_BURST, METRIC_RIG_RAMP };
    for (size_t i = 0; i < G_N_ELEMENTS(rigs); i++)
        assert_true(
            simulate_metric_comparisons((MetricTrial){ rigs[i], false, 100, 0 }, 100).regressions <
            0.06);
    assert_true(simulate_metric_comparisons((MetricTrial){ METRIC_RIG_CALM, false, 100, 2 }, 100)
                    .regressions > 0.95);
}

static void offsets_and_faint_trends_are_no_regression(void **state G_GNUC_UNUSED)
{
    static const MetricTrial trials[] = { { METRIC_RIG_FLASH, false, 20, 0 },
                                          { METRIC_RIG_FLASH, false, 100, 0 },
                                          { METRIC_RIG_RAMP, false, 20, 0 },
                                          { METRIC_RIG_LAYOUT, true, 20, 0 },
                                          { METRIC_RIG_LAYOUT_1, true, 20, 0 } };
    for (size_t i = 0; i < G_N_ELEMENTS(trials); i++)
        assert_true(simulate_metric_comparisons(trials[i], 300).regressions < 0.045);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantiles_in_place_agree_with_sorting),
        cmocka_unit_test(p_is_the_share_of_orders_as_extreme),
        cmocka_unit_test(exact_numbers_differ_only_if_they_do),
        cmocka_unit_test(shuffling_holds_false_alarms_on_any_rig),
        cmocka_unit_test(stored_runs_allow_for_drift),
        cmocka_unit_test(offsets_and_faint_trends_are_no_regression),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
