#include "stats/search/confirmation.h"
#include "stats/search/subset/needs.h"
#include "tests/support/subset_scene.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

typedef struct {
    guint exact, found, independent, repeated_breaks;
    double runs, builds; /* on average */
} SubsetTally;

static SubsetTally search_many(SubsetScene scene, guint cases)
{
    SubsetTally tally = { 0 };
    for (guint seed = 0; seed < cases; seed++) {
        SubsetOutcome outcome = subset_scene_search(&scene, seed, false);
        tally.exact += outcome.is_exact;
        tally.found += outcome.status == SUBSET_FOUND;
        tally.independent += outcome.status == SUBSET_INDEPENDENT;
        tally.repeated_breaks += outcome.repeated_breaks;
        tally.runs += (double)outcome.cost.runs / cases;
        tally.builds += (double)outcome.cost.builds / cases;
    }
    return tally;
}

static void sets_agree_with_their_flags(void **state)
{
    (void)state;
    enum { COUNT = 6 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 500; round++) {
        bool in_a[COUNT], in_b[COUNT], is_within = true;
        for (int i = 0; i < COUNT; i++) {
            in_a[i] = g_rand_boolean(random);
            in_b[i] = g_rand_boolean(random);
            is_within &= !in_a[i] || in_b[i];
        }
        g_autoptr(TestSet) a = test_set_from_flags(in_a, COUNT);
        g_autoptr(TestSet) b = test_set_from_flags(in_b, COUNT);
        g_autoptr(TestSet) either = test_set_union(a, b);
        g_autoptr(TestSet) both = test_set_intersect(a, b);
        g_autoptr(TestSet) only = test_set_minus(a, b);
        assert_int_equal(test_set_within(a, b), is_within);
        for (int i = 0; i < COUNT; i++) {
            assert_int_equal(test_set_has(either, i), in_a[i] || in_b[i]);
            assert_int_equal(test_set_has(both, i), in_a[i] && in_b[i]);
            assert_int_equal(test_set_has(only, i), in_a[i] && !in_b[i]);
        }
    }
}

static void finds_the_exact_set_at_every_small_size(void **state)
{
    (void)state;
    for (guint items = 1; items <= 7; items++)
        for (guint needed = 1; needed <= items; needed++)
            assert_int_equal(search_many((SubsetScene){ items, needed, .rate = 1 }, 3).exact, 3);
}

static void searches_the_most_items(void **state)
{
    (void)state;
    SubsetTally tally = search_many((SubsetScene){ 50000, 2, .rate = 1 }, 1);
    assert_true(tally.exact && tally.runs < 60);
}

static void finds_alternatives_absences_and_many_items(void **state)
{
    (void)state;
    const SubsetScene scenes[] = { { 100, 3, .any_one = true, .rate = 1 },
                                   { 100, 0, 2, .rate = 0.8 },
                                   { 30, 1, 1, .rate = 1 },
                                   { 30, 12, .rate = 1 } };
    for (size_t i = 0; i < G_N_ELEMENTS(scenes); i++)
        assert_int_equal(search_many(scenes[i], 4).exact, 4);
}

static void builds_a_broken_set_again_only_for_the_answer(void **state)
{
    (void)state;
    SubsetTally tally = search_many((SubsetScene){ 12, 1, .rate = 1, .needs = 5 }, 40);
    assert_int_equal(tally.found, 40);
    assert_in_range(tally.exact, 38, 40);
    assert_in_range(tally.repeated_breaks, 1, 2 * 40);
}

static void learns_which_item_needs_which(void **state)
{
    (void)state;
    enum { COUNT = 20, ITEM = 4, NEEDED = 15 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GPtrArray) built = test_set_list_new();
    g_autoptr(GPtrArray) broken = test_set_list_new();
    for (int round = 0; round < 40; round++) {
        bool has[COUNT];
        for (int i = 0; i < COUNT; i++)
            has[i] = g_rand_boolean(random);
        g_ptr_array_add(has[ITEM] && !has[NEEDED] ? broken : built,
                        test_set_from_flags(has, COUNT));
    }
    g_autoptr(Needs) needs = needs_learn(COUNT, built, broken);
    g_autoptr(TestSet) all = test_set_range(0, COUNT);
    g_autoptr(TestSet) alone = test_set_range(ITEM, ITEM + 1);
    g_autoptr(TestSet) mended = needs_mend(needs, alone, all, 0.3);
    assert_true(mended->len == 2 && test_set_has(mended, NEEDED));
    assert_true(needs_chance_to_build(needs, alone) < 0.1);
    assert_true(needs_chance_to_build(needs, mended) > 0.9);
}

static void holds_on_rough_rigs_and_builds(void **state)
{
    (void)state;
    const SubsetScene scenes[] = {
        { 30, 2, .rate = 0.9, .base_rate = 0.1 },    { 30, 2, .rate = 0.7, .noise = NOISE_BURST },
        { 30, 2, .rate = 0.7, .noise = NOISE_STEP }, { 30, 2, .rate = 0.7, .is_stale = true },
        { 30, 2, .rate = 1, .flaky_builds = 0.1 },   { 30, 2, .gap = 5, .workers = 3 }
    };
    for (size_t i = 0; i < G_N_ELEMENTS(scenes); i++)
        assert_in_range(search_many(scenes[i], 8).exact, 7, 8);
}

static void blames_no_item_for_a_flaky_test(void **state)
{
    (void)state;
    assert_in_range(search_many((SubsetScene){ 30, .base_rate = 0.3 }, 8).independent, 7, 8);
    assert_int_equal(search_many((SubsetScene){ 30, .base_rate = 1 }, 1).independent, 1);
    SubsetTally quiet = search_many((SubsetScene){ .items = 30 }, 1);
    assert_int_equal(quiet.found + quiet.independent, 0);
}

static void like_ends_hide_no_mix(void **state)
{
    (void)state;
    const SubsetScene scenes[] = { { 2, 1, 1, .rate = 0.9, .base_rate = 0.2 },
                                   { 30, 1, 1, .rate = 0.9, .base_rate = 0.2 },
                                   { 30, 1, 1, .gap = 5, .workers = 2 } };
    for (size_t i = 0; i < G_N_ELEMENTS(scenes); i++) {
        SubsetTally tally = search_many(scenes[i], 6);
        assert_int_equal(tally.found, 6);
        /* After a chance failure of one end, it may name only the difference from the other. */
        assert_in_range(tally.exact, scenes[i].gap ? 5 : 1, 6);
        assert_true(subset_scene_search(&scenes[i], 1, true).replays);
    }
}

static void dear_builds_are_made_less_often(void **state)
{
    (void)state;
    SubsetTally cheap = search_many((SubsetScene){ 100, 1, .rate = 0.3 }, 4);
    SubsetTally dear = search_many((SubsetScene){ 100, 1, .rate = 0.3, .switch_cost = 30 }, 4);
    assert_true(dear.found == 4 && dear.builds < 0.7 * cheap.builds);
}

static void a_replay_ends_in_the_same_answer(void **state)
{
    (void)state;
    for (guint seed = 0; seed < 12; seed++) {
        SubsetScene scene = { 20,
                              1 + seed % 2,
                              .rate = 0.8,
                              .base_rate = seed % 3 ? 0 : 0.05,
                              .needs = seed % 5,
                              .workers = 1 + seed % 4 };
        assert_true(subset_scene_search(&scene, seed, true).replays);
    }
}

/* The rig's failures come in long spells, and the bets are as bold as can be. */
static bool confirms_a_spare_item(GRand *random, guint n_rivals)
{
    Necessity *necessity = necessity_new(0.05);
    g_autoptr(TestSet) candidate = test_set_range(0, n_rivals);
    g_autoptr(GPtrArray) rivals = test_set_list_new();
    for (guint i = 0; i < n_rivals; i++)
        g_ptr_array_add(rivals, test_set_without(candidate, i));
    Bet bet = { .guesses = { { 1, 19 }, { 16, 4 } }, .length = 1, .rivals = n_rivals };
    bool fails = true;
    for (int block = 0; block < 100; block++) {
        fails ^= g_rand_double(random) < 0.2;
        const TestSet *drawn = g_rand_double(random) < necessity_candidate_share(n_rivals)
                                   ? candidate
                                   : rivals->pdata[g_rand_int_range(random, 0, (int)n_rivals)];
        bool hit = fails && (drawn == candidate || drawn == rivals->pdata[0]);
        necessity_record(necessity, candidate, rivals, drawn, &bet,
                         (Counts){ .failed = hit, .passed = !hit });
    }
    bool is_shown = necessity_score(necessity, candidate, rivals->pdata[0]).is_shown;
    necessity_free(necessity);
    return is_shown;
}

static void the_die_keeps_its_error_rate(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (guint n_rivals = 1; n_rivals <= 5; n_rivals += 2) {
        guint shown = 0;
        for (int i = 0; i < 1000; i++)
            shown += confirms_a_spare_item(random, n_rivals);
        assert_in_range(shown, 1, 50);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sets_agree_with_their_flags),
        cmocka_unit_test(finds_the_exact_set_at_every_small_size),
        cmocka_unit_test(searches_the_most_items),
        cmocka_unit_test(finds_alternatives_absences_and_many_items),
        cmocka_unit_test(builds_a_broken_set_again_only_for_the_answer),
        cmocka_unit_test(learns_which_item_needs_which),
        cmocka_unit_test(holds_on_rough_rigs_and_builds),
        cmocka_unit_test(blames_no_item_for_a_flaky_test),
        cmocka_unit_test(like_ends_hide_no_mix),
        cmocka_unit_test(dear_builds_are_made_less_often),
        cmocka_unit_test(a_replay_ends_in_the_same_answer),
        cmocka_unit_test(the_die_keeps_its_error_rate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
