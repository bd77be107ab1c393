/* Intervals, strata, corrections, power and early stopping: known values, properties and
 * simulated error rates. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>
#include <gsl/gsl_randist.h>
#include <math.h>

#include "stats/correction.h"
#include "stats/fisher.h"
#include "stats/outlier.h"
#include "stats/power.h"
#include "stats/sequential.h"
#include "stats/stratified.h"
#include "stats/unconditional.h"
#include "tests/support/error_rates.h"

#define TEST(name) static void name(void **state G_GNUC_UNUSED)
#define assert_near(got, expected, tolerance) assert_true(fabs((got) - (expected)) <= (tolerance))

static Counts of(uint64_t failed, uint64_t total)
{
    return (Counts){ failed, total - failed };
}

static Counts random_counts(GRand *random, int most)
{
    return (Counts){ g_rand_int_range(random, 0, most), g_rand_int_range(random, 0, most) };
}

TEST(intervals_match_known_values)
{
    Interval rate = rate_interval(of(81, 263), 0.95);
    assert_near(rate.low, 0.2553, 1e-4);
    assert_near(rate.high, 0.3662, 1e-4);
    Interval difference = rate_difference_interval(of(48, 80), of(56, 70), 0.95);
    assert_near(difference.low, 0.0524, 1e-4);
    assert_near(difference.high, 0.3339, 1e-4);
    assert_true(rate_interval(of(0, 20), 0.95).low == 0);
    assert_true(rate_interval(of(20, 20), 0.95).high == 1);
    assert_true(rate_interval(of(0, 0), 0.95).high == 1);
}

TEST(tests_keep_their_symmetries)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 300; i++) {
        Counts a = random_counts(random, 25), b = random_counts(random, 60);
        Counts flipped_a = { a.passed, a.failed }, flipped_b = { b.passed, b.failed };
        double p = fisher_two_sided(a, b);
        assert_true(p > 0 && p <= 1 && fisher_two_sided_least(a, b) <= p * (1 + 1e-12));
        assert_near(fisher_two_sided(b, a), p, p * 1e-12);
        assert_near(fisher_two_sided(flipped_a, flipped_b), p, p * 1e-12);
        p = barnard_two_sided(a, b);
        assert_near(barnard_two_sided(flipped_a, flipped_b), p, p * 1e-5);
        p = boschloo_two_sided(a, b);
        assert_near(boschloo_two_sided(flipped_a, flipped_b), p, p * 1e-5);
        assert_true(p <= 2 * fmin(fisher_greater(a, b), fisher_greater(b, a)) * (1 + 1e-8));
    }
}

static double table_chance(Stratum table, unsigned k)
{
    unsigned failures = table.old.failed + table.new.failed;
    if (k > failures || k > counts_total(table.new) || failures - k > counts_total(table.old))
        return 0;
    return gsl_ran_hypergeometric_pdf(k, counts_total(table.new), counts_total(table.old),
                                      failures);
}

TEST(stratified_tests_match_enumeration)
{
    enum { MOST = 12, TOTALS = 6 * MOST };
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 40; round++) {
        Stratum strata[3];
        unsigned observed = 0;
        for (int i = 0; i < 3; i++) {
            strata[i] = (Stratum){ random_counts(random, 7), random_counts(random, 7) };
            observed += strata[i].new.failed;
        }
        double law[TOTALS] = { 0 }, greater = 0, two_sided = 0, top = 0;
        for (unsigned a = 0; a <= MOST; a++)
            for (unsigned b = 0; b <= MOST; b++)
                for (unsigned c = 0; c <= MOST; c++)
                    law[a + b + c] += table_chance(strata[0], a) * table_chance(strata[1], b) *
                                      table_chance(strata[2], c);
        for (unsigned k = 0; k < TOTALS; k++) {
            greater += k >= observed ? law[k] : 0;
            two_sided += law[k] <= law[observed] * (1 + 1e-10) ? law[k] : 0;
            top = law[k] > 0 ? law[k] : top;
        }
        assert_near(stratified_greater(strata, 3), greater, 1e-10);
        assert_near(stratified_two_sided(strata, 3), two_sided, 1e-10);
        assert_near(stratified_greater_least(strata, 3), top, top * 1e-9);
        assert_true(stratified_two_sided_least(strata, 3) <= two_sided * (1 + 1e-9));
    }
}

TEST(strata_without_evidence_change_nothing)
{
    Stratum strata[] = { { of(9, 10), of(0, 0) }, { of(1, 30), of(9, 20) } };
    assert_true(stratified_two_sided(strata, 2) == fisher_two_sided(of(1, 30), of(9, 20)));
    assert_true(stratified_greater(strata, 1) == 1);
    assert_true(stratified_two_sided(NULL, 0) == 1);
    Interval got, own = rate_difference_interval(of(1, 30), of(9, 20), 0.95);
    assert_near(stratified_difference(strata, 2, 0.95, &got), 9.0 / 20 - 1.0 / 30, 1e-12);
    assert_near(got.low, own.low, 1e-12);
    assert_near(got.high, own.high, 1e-12);

    Stratum extreme[] = { { of(0, 2000), of(2000, 2000) }, { of(0, 2000), of(2000, 2000) } };
    assert_true(stratified_two_sided(extreme, 2) <= 1e-280);
    assert_true(stratified_greater(extreme, 2) <= 1e-280);
}

TEST(a_board_is_not_blamed_for_the_commit_it_ran)
{
    const Counts unbalanced[] = { of(0, 5), of(0, 95), of(48, 95), of(2, 5) };
    const Counts faulty[] = { of(20, 50), of(1, 50), of(30, 50), of(8, 50) };
    double p[2];
    outlier_boards(unbalanced, 2, 2, p);
    assert_true(p[0] > 0.3 && p[1] > 0.3);
    outlier_boards(faulty, 2, 2, p);
    assert_true(p[0] < 1e-6 && p[1] > 0.9);
}

TEST(corrections_match_the_textbook)
{
    Hypothesis cases[] = { { .p = 0.04 }, { .p = 0.01 }, { .p = 0.03 }, { .p = 0.005 } };
    const double holm[] = { 0.06, 0.03, 0.06, 0.02 }, fdr[] = { 0.04, 0.02, 0.04, 0.02 };
    correct_holm(cases, 4);
    for (int i = 0; i < 4; i++)
        assert_near(cases[i].adjusted, holm[i], 1e-12);
    correct_fdr(cases, 4, 0.05);
    for (int i = 0; i < 4; i++)
        assert_near(cases[i].adjusted, fdr[i], 1e-12);
}

TEST(cases_that_cannot_reach_a_level_cost_nothing)
{
    Hypothesis cases[] = { { 1, 1, 0 }, { 0.02, 0.001, 0 }, { 0.25, 0.25, 0 }, { 0.6, 0.02, 0 } };
    correct_holm(cases, 4);
    assert_near(cases[1].adjusted, 0.04, 1e-12);
    assert_true(cases[0].adjusted == 1);
    correct_fdr(cases, 4, 0.05);
    assert_near(cases[1].adjusted, 0.04, 1e-12);
    assert_true(cases[2].adjusted >= 0.25);
}

TEST(fix_iterations_are_those_of_lisa)
{
    assert_int_equal(runs_to_validate_fix(of(0, 100), of(20, 100), 0.05), 17);
    assert_int_equal(runs_to_validate_fix(of(5, 100), of(30, 100), 0.05), 11);
    assert_int_equal(runs_to_validate_fix(of(2, 200), of(20, 200), 0.05), 37);
    assert_int_equal(runs_to_validate_fix(of(5, 20), of(20, 100), 0.05), 0);
    assert_int_equal(runs_to_validate_fix(of(10, 100), of(3, 20), 0.05), 0); /* LISA hangs */
}

TEST(power_matches_enumeration)
{
    enum { RUNS = 40 };
    double two_sides = 0, against = 0;
    for (unsigned a = 0; a <= RUNS; a++) {
        double chance = gsl_ran_binomial_pdf(a, 0.1, RUNS);
        against += a < 12 && fisher_two_sided(of(30, 100), of(a, RUNS)) <= 0.05 ? chance : 0;
        for (unsigned b = a + 1; b <= RUNS; b++)
            if (fisher_two_sided(of(a, RUNS), of(b, RUNS)) <= 0.05)
                two_sides += chance * gsl_ran_binomial_pdf(b, 0.35, RUNS);
    }
    assert_near(power_of_two_sides(0.1, 0.35, RUNS, 0.05), two_sides, 1e-7);
    assert_near(power_of_two_sides(0.35, 0.1, RUNS, 0.05), two_sides, 1e-7);
    assert_near(power_against(of(30, 100), 0.1, RUNS, 0.05), against, 1e-7);
}

TEST(sample_sizes_are_the_first_to_reach_the_power)
{
    uint64_t runs = runs_for_two_sides(0.1, 0.2, 0.05, 0.8);
    assert_true(power_of_two_sides(0.1, 0.2, runs, 0.05) >= 0.8);
    for (uint64_t fewer = 1; fewer < runs; fewer++)
        assert_true(power_of_two_sides(0.1, 0.2, fewer, 0.05) < 0.8);
    assert_int_equal(runs_for_two_sides(0, 1, 0.05, 0.8), 4);
    assert_int_equal(runs_for_two_sides(0.5, 0.500001, 0.05, 0.8), 0);
    assert_int_equal(runs_against(of(20, 100), 0, 0.05, 0.8), 17);
    assert_int_equal(runs_against(of(3, 20), 0.1, 0.05, 0.8), 0);
    assert_int_equal(runs_to_rule_out(0.1, 0.05), 29);
    assert_int_equal(runs_to_rule_out(1, 0.05), 1);
    assert_int_equal(runs_to_rule_out(0, 0.05), 0);
}

TEST(the_looks_spend_at_most_alpha)
{
    double spent = sequential_final_level(0.05);
    for (uint64_t runs = 0; runs < 1000000; runs++)
        spent += sequential_early_level(runs, 0.05);
    assert_true(spent > 0.045 && spent <= 0.05);
}

TEST(suites_keep_alpha_and_beat_plain_holm)
{
    SuiteOutcome outcome = simulate_suites(200, 10, false);
    assert_true(outcome.uncorrected.false_alarms > 0.3);
    assert_true(outcome.holm_tarone.false_alarms <= SIMULATED_ALPHA);
    assert_true(outcome.holm_tarone.found > outcome.holm.found + 0.2);
}

TEST(stopping_early_keeps_alpha)
{
    assert_true(simulate_gates(2000, 0.1, 0.1).bad <= SIMULATED_ALPHA);
    assert_true(simulate_gates(2000, 0.5, 0.5).bad <= SIMULATED_ALPHA);
    GateOutcome regression = simulate_gates(200, 0.05, 0.5);
    assert_true(regression.bad > 0.99 && regression.mean_runs < 50);
}

TEST(a_bad_board_fakes_no_regression)
{
    LabOutcome outcome = simulate_labs(1000, 0.5);
    assert_true(outcome.pooled > 0.5);
    assert_true(outcome.stratified <= SIMULATED_ALPHA);
    assert_true(outcome.pointed_out > 0.99);
    assert_true(simulate_labs(1000, 0.05).pointed_out <= SIMULATED_ALPHA);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(intervals_match_known_values),
        cmocka_unit_test(tests_keep_their_symmetries),
        cmocka_unit_test(stratified_tests_match_enumeration),
        cmocka_unit_test(strata_without_evidence_change_nothing),
        cmocka_unit_test(a_board_is_not_blamed_for_the_commit_it_ran),
        cmocka_unit_test(corrections_match_the_textbook),
        cmocka_unit_test(cases_that_cannot_reach_a_level_cost_nothing),
        cmocka_unit_test(fix_iterations_are_those_of_lisa),
        cmocka_unit_test(power_matches_enumeration),
        cmocka_unit_test(sample_sizes_are_the_first_to_reach_the_power),
        cmocka_unit_test(the_looks_spend_at_most_alpha),
        cmocka_unit_test(suites_keep_alpha_and_beat_plain_holm),
        cmocka_unit_test(stopping_early_keeps_alpha),
        cmocka_unit_test(a_bad_board_fakes_no_regression),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
