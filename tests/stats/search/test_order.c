#include "tests/support/order_suite.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static Suite suite_of(SuiteKind kind, guint tests, guint planted)
{
    return (Suite){ .kind = kind, .tests = tests, .planted = planted, .rate = 1, .start_cost = 20 };
}

/* Odd seeds scan, and every other pair is inverted. */
static SuiteOutcome search_variant(Suite suite, guint seed)
{
    suite.can_scan = seed & 1;
    suite.inverted = seed & 2;
    return suite_search(&suite, seed, NULL, NULL);
}

static guint count_exact(Suite suite, guint cases)
{
    guint exact = 0;
    for (guint seed = 0; seed < cases; seed++)
        exact += search_variant(suite, seed).exact;
    return exact;
}

static double mean_cost(Suite suite, guint cases)
{
    double cost = 0;
    for (guint seed = 0; seed < cases; seed++)
        cost += suite_search(&suite, seed, NULL, NULL).cost;
    return cost / cases;
}

static void finds_the_exact_set_at_every_small_size(void **state)
{
    (void)state;
    for (guint tests = 1; tests <= 9; tests++)
        for (guint planted = 1; planted <= MIN(tests, 5); planted++)
            assert_int_equal(count_exact(suite_of(SUITE_ALL_NEEDED, tests, planted), 4), 4);
}

static void finds_a_dozen_needed_together(void **state)
{
    (void)state;
    assert_int_equal(count_exact(suite_of(SUITE_ALL_NEEDED, 100, 12), 2), 2);
}

static void finds_dozens_in_few_runs_each(void **state)
{
    (void)state;
    for (guint seed = 0; seed < 4; seed++) {
        Suite suite = suite_of(seed < 2 ? SUITE_ALL_NEEDED : SUITE_LEAK, 300, 40);
        SuiteOutcome outcome = search_variant(suite, seed);
        assert_true(outcome.exact);
        assert_in_range(outcome.runs, 40, 600);
    }
}

static void searches_a_hundred_thousand_tests(void **state)
{
    (void)state;
    assert_int_equal(count_exact(suite_of(SUITE_ALL_NEEDED, 100000, 2), 2), 2);
}

static void copes_with_alternatives_cleaners_and_sequences(void **state)
{
    (void)state;
    assert_int_equal(count_exact(suite_of(SUITE_ANY_ONE, 60, 4), 16), 16);
    assert_int_equal(count_exact(suite_of(SUITE_CLEANED, 60, 3), 16), 16);
    assert_int_equal(count_exact(suite_of(SUITE_CLEANED, 20, 9), 16), 16);
    assert_int_equal(count_exact(suite_of(SUITE_IN_SEQUENCE, 60, 3), 8), 8);
}

static void recovers_when_scanning_hides_the_failure(void **state)
{
    (void)state;
    Suite suite = suite_of(SUITE_ALL_NEEDED, 100, 2);
    suite.victim_caches = true;
    assert_int_equal(count_exact(suite, 8), 8);
}

static void allows_for_a_failure_that_does_not_always_reproduce(void **state)
{
    (void)state;
    Suite suite = suite_of(SUITE_ALL_NEEDED, 50, 2);
    suite.rate = 0.7;
    assert_in_range(count_exact(suite, 20), 19, 20);
}

static void finds_a_polluter_of_a_victim_that_is_also_flaky(void **state)
{
    (void)state;
    Suite suite = suite_of(SUITE_ALL_NEEDED, 50, 1);
    suite.alone_rate = 0.15;
    assert_in_range(count_exact(suite, 20), 19, 20);
}

static void blames_no_test_for_a_flaky_victim(void **state)
{
    (void)state;
    Suite suite = suite_of(SUITE_ALL_NEEDED, 30, 0);
    guint flaky = 0, blamed = 0;
    for (guint seed = 0; seed < 100; seed++) {
        suite.alone_rate = 0.2 + 0.003 * seed;
        OrderStatus status = search_variant(suite, seed).status;
        flaky += status == ORDER_FLAKY;
        blamed += status == ORDER_FOUND;
    }
    assert_in_range(flaky, 90, 100);
    assert_in_range(blamed, 0, 1);
}

static void tells_steady_victims_apart(void **state)
{
    (void)state;
    for (guint tests = 0; tests <= 10; tests += 10) {
        Suite suite = suite_of(SUITE_ALL_NEEDED, tests, 0);
        assert_int_equal(suite_search(&suite, 1, NULL, NULL).status, ORDER_NEVER_FAILS);
        suite.alone_rate = 1;
        assert_int_equal(suite_search(&suite, 1, NULL, NULL).status, ORDER_ALWAYS_FAILS);
    }
}

static void runs_without_a_result_count_for_nothing(void **state)
{
    (void)state;
    Suite suite = suite_of(SUITE_ALL_NEEDED, 50, 2);
    suite.unknown_rate = 0.2;
    assert_int_equal(count_exact(suite, 12), 12);
    suite.unknown_rate = 1;
    assert_int_equal(suite_search(&suite, 1, NULL, NULL).status, ORDER_UNTESTABLE);
}

static void durations_make_it_cheaper(void **state)
{
    (void)state;
    double durations[200];
    for (size_t i = 0; i < G_N_ELEMENTS(durations); i++)
        durations[i] = i % 20 ? 1 : 500;
    Suite suite = suite_of(SUITE_ALL_NEEDED, G_N_ELEMENTS(durations), 1);
    suite.durations = durations;
    double informed = mean_cost(suite, 30);
    suite.hides_durations = true;
    assert_true(informed < 0.5 * mean_cost(suite, 30));
}

static void costly_starts_mean_fewer_runs(void **state)
{
    (void)state;
    Suite cheap = suite_of(SUITE_ALL_NEEDED, 400, 1), costly = cheap;
    cheap.start_cost = 0;
    costly.start_cost = 5000;
    guint cheap_runs = 0, costly_runs = 0;
    for (guint seed = 0; seed < 10; seed++) {
        cheap_runs += suite_search(&cheap, seed, NULL, NULL).runs;
        costly_runs += suite_search(&costly, seed, NULL, NULL).runs;
    }
    assert_true(costly_runs < cheap_runs);
}

static void replay_and_compare(const OrderSearch *search, const OrderTrial *trial,
                               OrderResult result, guint probes_run, void *twin)
{
    assert_true(order_search_record(twin, trial, result, probes_run));
    OrderFindings live = order_search_findings(search), replayed = order_search_findings(twin);
    assert_int_equal(live.status, replayed.status);
    assert_true(live.p == replayed.p);
    assert_true(live.smallest ? test_set_equal(live.smallest, replayed.smallest)
                              : !replayed.smallest);
}

static void replaying_rebuilds_the_search(void **state)
{
    (void)state;
    Suite suite = suite_of(SUITE_ALL_NEEDED, 40, 2);
    suite.rate = 0.8;
    suite.unknown_rate = 0.1;
    for (guint seed = 0; seed < 4; seed++) {
        suite.can_scan = seed & 1;
        g_autoptr(OrderSearch) twin = order_search_new(suite.tests, suite.can_scan);
        suite_search(&suite, seed, replay_and_compare, twin);
        assert_int_equal(order_search_findings(twin).status, ORDER_FOUND);
    }
}

static void refuses_trials_that_it_never_proposed(void **state)
{
    (void)state;
    g_autoptr(OrderSearch) search = order_search_new(5, true);
    g_autoptr(OrderTrial) whole = order_trial_new(ORDER_REPRODUCE);
    g_autoptr(OrderTrial) alone = order_trial_new(ORDER_ALONE);
    g_autoptr(OrderTrial) beyond = order_trial_new(ORDER_REDUCE);
    test_set_replace(&beyond->tests, test_set_range(3, 9));
    assert_false(order_search_record(search, beyond, ORDER_FAIL, 1));
    assert_true(order_search_record(search, whole, ORDER_FAIL, 1));
    for (int i = 0; i < 3; i++)
        assert_true(order_search_record(search, alone, ORDER_PASS, 1));
    for (beyond->purpose = ORDER_SCAN; beyond->purpose <= ORDER_CONFIRM; beyond->purpose++)
        assert_false(order_search_record(search, beyond, ORDER_FAIL, 1));
    assert_int_equal(order_search_findings(search).smallest->len, 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_exact_set_at_every_small_size),
        cmocka_unit_test(finds_a_dozen_needed_together),
        cmocka_unit_test(finds_dozens_in_few_runs_each),
        cmocka_unit_test(searches_a_hundred_thousand_tests),
        cmocka_unit_test(copes_with_alternatives_cleaners_and_sequences),
        cmocka_unit_test(recovers_when_scanning_hides_the_failure),
        cmocka_unit_test(allows_for_a_failure_that_does_not_always_reproduce),
        cmocka_unit_test(finds_a_polluter_of_a_victim_that_is_also_flaky),
        cmocka_unit_test(blames_no_test_for_a_flaky_victim),
        cmocka_unit_test(tells_steady_victims_apart),
        cmocka_unit_test(runs_without_a_result_count_for_nothing),
        cmocka_unit_test(durations_make_it_cheaper),
        cmocka_unit_test(costly_starts_mean_fewer_runs),
        cmocka_unit_test(replaying_rebuilds_the_search),
        cmocka_unit_test(refuses_trials_that_it_never_proposed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
