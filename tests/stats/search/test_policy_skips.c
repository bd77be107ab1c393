/* The policy alone, on one worker whose runs end as each test says. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "stats/search/policy.h"

#include <glib.h>

enum { POINTS = 200 };
static const Graph LINE = { .n_points = POINTS, .new_end = POINTS - 1 };

static SearchRun start(const Policy *policy, size_t point, size_t built)
{
    SearchRun run = { .point = point };
    policy_prepare(policy, &run, built);
    run.times.arrival = run.clean            ? ARRIVAL_FRESH
                        : run.point == built ? ARRIVAL_STAYED
                                             : ARRIVAL_MOVED;
    return run;
}

static void finish(Policy *policy, SearchRun *run, Trouble trouble)
{
    run->trouble = trouble;
    run->reading = trouble == TROUBLE_NONE    ? READING_PASS
                   : trouble == TROUBLE_ABORT ? READING_LAB_FAULT
                                              : READING_UNTESTABLE;
    policy_judge(policy, run);
    policy_record(policy, run);
}

/* Runs the point until the policy stops retrying. Returns how many runs that took. */
static int visit(Policy *policy, size_t point, double skip_rate, GRand *random, int *cleans)
{
    for (int runs = 1;; runs++) {
        SearchRun run = start(policy, point, runs == 1 ? NO_POINT : point);
        *cleans += run.clean;
        finish(policy, &run, g_rand_double(random) < skip_rate ? TROUBLE_SKIP : TROUBLE_NONE);
        if (run.reading != READING_RETRY)
            return runs;
    }
}

static void random_skips_leave_every_point_testable(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Policy *policy = policy_new(&LINE, 1);
    int given_up = 0, cleans = 0;
    for (size_t point = 0; point < POINTS; point++) {
        visit(policy, point, 0.5, random, &cleans);
        given_up += policy_is_untestable(policy, point);
    }
    assert_in_range(given_up, 0, 1);
    policy_free(policy);
}

static void a_steady_test_is_soon_believed_to_skip(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Policy *policy = policy_new(&LINE, 1);
    int cleans = 0;
    assert_int_equal(visit(policy, 0, 1, random, &cleans), 10);
    assert_int_equal(cleans, 1);
    for (size_t point = 1; point <= 50; point++)
        visit(policy, point, 0, random, &cleans);
    assert_int_equal(visit(policy, 51, 1, random, &cleans), 2);
    assert_true(policy_is_untestable(policy, 0) && policy_is_untestable(policy, 51));
    policy_free(policy);
}

static void a_run_that_cannot_be_repeated_comes_to_start_clean(void **state G_GNUC_UNUSED)
{
    for (Trouble trouble = TROUBLE_BUILD; trouble <= TROUBLE_SKIP; trouble++) {
        Policy *policy = policy_new(&LINE, 1);
        int wasted = 0;
        for (int i = 0; i < 200; i++) {
            SearchRun run = start(policy, 1, i ? 1 : NO_POINT);
            bool works = run.clean || !i;
            finish(policy, &run, works ? TROUBLE_NONE : trouble);
            wasted += !works;
        }
        assert_in_range(wasted, 3, 15);
        policy_free(policy);
    }
}

static void many_points_that_never_boot_retire_no_worker(void **state G_GNUC_UNUSED)
{
    Policy *policy = policy_new(&LINE, 1);
    for (size_t point = 0; point < POINTS; point++) {
        SearchRun run = start(policy, point, NO_POINT);
        finish(policy, &run, run.point ? TROUBLE_ABORT : TROUBLE_NONE);
        assert_false(run.retires);
    }
    policy_free(policy);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_skips_leave_every_point_testable),
        cmocka_unit_test(a_steady_test_is_soon_believed_to_skip),
        cmocka_unit_test(a_run_that_cannot_be_repeated_comes_to_start_clean),
        cmocka_unit_test(many_points_that_never_boot_retire_no_worker),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
