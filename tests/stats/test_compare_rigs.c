#include "stats/fisher.h"
#include "stats/randomised.h"
#include "tests/support/compare_rig.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void one_round_of_single_runs_is_fishers_test(void **state G_GNUC_UNUSED)
{
    ShuffledBlock blocks[12];
    for (uint64_t old = 0; old <= 6; old++)
        for (uint64_t new = 0; new <= 6; new ++) {
            for (uint64_t i = 0; i < 6; i++) {
                blocks[i] = (ShuffledBlock){ 1, false, { i < old, i >= old } };
                blocks[6 + i] = (ShuffledBlock){ 1, true, { i < new, i >= new } };
            }
            bool is_rise;
            double p = randomised_test(blocks, 12, &is_rise).p;
            assert_true(fabs(p - fisher_two_sided((Counts){ old, 6 - old },
                                                  (Counts){ new, 6 - new })) < 1e-9);
            assert_int_equal(is_rise, new > old);
        }
}

static double alarms(CompareWay way, NoiseKind noise, double new_rate, size_t boards)
{
    unsigned count = way == COMPARE_RUNNING ? 200 : 1000;
    CompareShares shares = simulate_comparisons(
        (CompareTrial){ way, noise, { 0.05, new_rate }, 200, boards, .switch_cost = 10 }, count);
    return shares.regressions + shares.improvements;
}

static void a_random_order_holds_on_every_rig(void **state G_GNUC_UNUSED)
{
    for (NoiseKind noise = 0; noise < NOISE_LAYOUT; noise++)
        assert_true(alarms(COMPARE_RUNNING, noise, 0.05, 1 + noise % 3) <= 0.07);
    assert_true(alarms(COMPARE_RUNNING, NOISE_CALM, 0.15, 1) >= 0.84);
}

static void builds_that_vary_raise_no_alarm(void **state G_GNUC_UNUSED)
{
    assert_true(alarms(COMPARE_RUNNING, NOISE_BUILD, 0.05, 1) <= 0.08);
    assert_true(alarms(COMPARE_RUNNING, NOISE_MISBUILD, 0.05, 3) <= 0.08);
}

static void stored_runs_allow_for_bursts(void **state G_GNUC_UNUSED)
{
    assert_true(alarms(COMPARE_COUNTS, NOISE_BURST, 0.05, 1) >= 0.35);
    for (size_t boards = 1; boards <= 4; boards += 3) {
        assert_true(alarms(COMPARE_STORED, NOISE_BURST, 0.05, boards) <= 0.08);
        assert_true(alarms(COMPARE_BASELINE, NOISE_BURST, 0.05, boards) <= 0.08);
        assert_true(alarms(COMPARE_STORED, NOISE_CALM, 0.15, boards) >= 0.84);
    }
}

static void stored_runs_see_most_steps_of_the_rig(void **state G_GNUC_UNUSED)
{
    assert_true(alarms(COMPARE_COUNTS, NOISE_STEP, 0.05, 1) >= 0.7);
    assert_true(alarms(COMPARE_STORED, NOISE_STEP, 0.05, 1) <= 0.45);
}

static void a_calm_baseline_stops_a_bad_run_soon(void **state G_GNUC_UNUSED)
{
    CompareShares shares = simulate_comparisons(
        (CompareTrial){ COMPARE_BASELINE, NOISE_CALM, { 0.05, 0.5 }, 200, .boards = 1 }, 200);
    assert_true(shares.regressions > 0.98 && shares.new_runs < 18);
}

static void only_hangs_that_follow_the_commit_are_a_regression(void **state G_GNUC_UNUSED)
{
    CompareTrial trial = {
        COMPARE_RUNNING, NOISE_CALM,        { 0.05, 0.05 },          100,
        .boards = 1,     .switch_cost = 10, .hangs = { 0.05, 0.05 }, .hang_noise = NOISE_BURST
    };
    CompareShares same = simulate_comparisons(trial, 200);
    assert_true(same.regressions + same.improvements <= 0.07);
    trial.hangs[1] = 0.4;
    assert_true(simulate_comparisons(trial, 200).regressions >= 0.85);
    trial.hangs[1] = 0.7; /* enough to pass for a broken lab */
    trial.hang_noise = NOISE_CALM;
    assert_true(simulate_comparisons(trial, 200).regressions >= 0.98);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_round_of_single_runs_is_fishers_test),
        cmocka_unit_test(a_random_order_holds_on_every_rig),
        cmocka_unit_test(builds_that_vary_raise_no_alarm),
        cmocka_unit_test(stored_runs_allow_for_bursts),
        cmocka_unit_test(stored_runs_see_most_steps_of_the_rig),
        cmocka_unit_test(a_calm_baseline_stops_a_bad_run_soon),
        cmocka_unit_test(only_hangs_that_follow_the_commit_are_a_regression),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
