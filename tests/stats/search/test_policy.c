/* The one policy for rig trouble, under each strategy that shares it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "stats/search/blocks.h"
#include "tests/support/culprit_rig.h"
#include "tests/support/transitions_rig.h"

enum { CULPRIT = 137, WANTED = 30 };

static Rig *line_with_culprit(GRand *random)
{
    Rig *rig = rig_new(RIG_LINE, 500, 0, random);
    rig_change_rate(rig, CULPRIT, 1);
    return rig;
}

static bool finds_culprit(Rig *rig, double switch_cost, SimulatedCost *cost)
{
    CulpritOptions options = culprit_default_options();
    rig->switch_cost = switch_cost;
    g_autoptr(CulpritAnswer) answer = rig_search(rig, &options, cost);
    return answer->status == CULPRIT_FOUND && answer->best == CULPRIT;
}

static void a_build_that_needs_a_clean_tree_fails_three_times(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Rig) rig = line_with_culprit(random);
    rig->lab.needs_clean = true;
    SimulatedCost cost;
    assert_true(finds_culprit(rig, 0.5, &cost));
    assert_int_equal(cost.failed_builds, 3);
}

static void flaky_builds_and_lab_faults_seldom_hide_a_culprit(void **state G_GNUC_UNUSED)
{
    int found = 0;
    for (int seed = 0; seed < 100; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Rig) rig = line_with_culprit(random);
        rig->lab = (SimulatedLab){ .flaky_builds = 0.25, .lab_faults = 0.15 };
        found += finds_culprit(rig, 10, NULL);
    }
    assert_in_range(found, 97, 100);
}

/* The simulator asserts that no search stops unfinished with budget left. */
static void a_search_ends_when_nothing_useful_builds_any_more(void **state G_GNUC_UNUSED)
{
    for (int seed = 0; seed < 300; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Rig) rig = rig_new(seed % 4, 3 + seed % 9, 0.2, random);
        rig_change_rate(rig, rig_random_candidate(rig), 0.4);
        rig->lab.flaky_builds = 0.75;
        CulpritOptions options = culprit_default_options();
        rig->switch_cost = 0;
        g_autoptr(CulpritAnswer) answer = rig_search(rig, &options, NULL);
        assert_int_not_equal(answer->status, CULPRIT_SEARCHING);
    }
}

static void earlier_runs_from_a_broken_rig_are_dropped(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Rig) rig = line_with_culprit(random);
    Counts earlier[500] = { [39] = { .passed = 50 }, [40] = { .failed = 50 } };
    rig->earlier = earlier;
    assert_true(finds_culprit(rig, 10, NULL));
}

static void rates_are_found_despite_trouble(void **state G_GNUC_UNUSED)
{
    RateRig rig = { 100, 2, { 0, 0.6 }, .flaky_builds = 0.2, .lab_faults = 0.1 };
    RateScore score = simulate_rates(&rig, 20, 1);
    assert_in_range(score.all_found, 19, 20);
    assert_in_range(score.any_false, 0, 1);
}

static double never_fails(void *context G_GNUC_UNUSED, size_t point G_GNUC_UNUSED,
                          size_t board G_GNUC_UNUSED)
{
    return 0;
}

typedef struct {
    SimulatedCost cost;
    bool is_untestable[BLOCK_SIDES];
    uint64_t passes;
} Compared;

static Compared compare_in(SimulatedLab lab)
{
    static const Graph ends = { .n_points = 2, .new_end = 1 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    lab.random = random;
    g_autoptr(Search) search = search_new(&ends, &(SearchOptions){ .n_workers = 1 });
    blocks_strategy_new(search, WANTED, 0);
    lab.rate = never_fails;
    Compared compared = { .cost = simulate(search, &lab) };
    for (size_t side = 0; side < BLOCK_SIDES; side++)
        compared.is_untestable[side] = policy_is_untestable(search->policy, side);
    compared.passes = search->readings[READING_PASS];
    return compared;
}

static void a_comparison_copes_with_a_build_that_needs_a_clean_tree(void **state G_GNUC_UNUSED)
{
    assert_int_equal(compare_in((SimulatedLab){ .needs_clean = true }).passes, 2 * WANTED);
}

static void a_side_that_never_boots_is_not_the_labs_fault(void **state G_GNUC_UNUSED)
{
    for (size_t side = 0; side < BLOCK_SIDES; side++) {
        bool never_boots[BLOCK_SIDES] = { side == 0, side == 1 };
        Compared compared = compare_in((SimulatedLab){ .never_boots = never_boots });
        assert_false(compared.cost.lab_broke);
        assert_memory_equal(compared.is_untestable, never_boots, sizeof never_boots);
        /* A NEW that never boots is run for long enough to show that it is a regression. */
        assert_in_range(compared.cost.runs, 5, side ? 40 : 25);
    }
}

static void a_dead_lab_is_not_a_sides_fault(void **state G_GNUC_UNUSED)
{
    Compared compared = compare_in((SimulatedLab){ .lab_faults = 1 });
    assert_true(compared.cost.lab_broke && compared.cost.runs == 10);
    assert_false(compared.is_untestable[0] || compared.is_untestable[1]);
}

static void a_commit_that_stops_building_is_given_up(void **state G_GNUC_UNUSED)
{
    Graph line = { .n_points = 3, .new_end = 2 };
    Policy *policy = policy_new(&line, 1);
    for (int i = 0; i < 50; i++)
        policy_record(policy, &(SearchRun){ .point = 1, .reading = READING_PASS });
    SearchRun failed = { .point = 1, .reading = READING_UNTESTABLE, .trouble = TROUBLE_BUILD };
    for (int i = 0; i < 10; i++) {
        assert_false(policy_is_untestable(policy, 1));
        policy_record(policy, &failed);
    }
    assert_true(policy_is_untestable(policy, 1));
    policy_free(policy);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_build_that_needs_a_clean_tree_fails_three_times),
        cmocka_unit_test(flaky_builds_and_lab_faults_seldom_hide_a_culprit),
        cmocka_unit_test(a_search_ends_when_nothing_useful_builds_any_more),
        cmocka_unit_test(earlier_runs_from_a_broken_rig_are_dropped),
        cmocka_unit_test(rates_are_found_despite_trouble),
        cmocka_unit_test(a_comparison_copes_with_a_build_that_needs_a_clean_tree),
        cmocka_unit_test(a_side_that_never_boots_is_not_the_labs_fault),
        cmocka_unit_test(a_dead_lab_is_not_a_sides_fault),
        cmocka_unit_test(a_commit_that_stops_building_is_given_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
