/* The search for changes of a number, on simulated rigs. bench_levels gives the full figures. */
#include "tests/support/level_scene.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { SEED = 7 };

static void test_a_step_is_found_on_any_rig(void **state G_GNUC_UNUSED)
{
    const LevelScene scenes[] = {
        { .shift = 2 },
        { 2, .is_skewed = true, .outliers = 0.05 },
        { 2, .rig = NOISE_BURST },
        { 2, .rig = NOISE_WAVE },
        { 2, .is_coarse = true },
        { 2, .shape = RIG_TANGLE },
        { 2, .shape = RIG_FORK },
        { 2, .boards = 3 },
        { 2, .boards = 3, .builders = 2 },
        { 5, .stale_stretch = 16 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(scenes); i++) {
        LevelTotals totals = level_scene_play(scenes[i], 12, SEED);
        assert_in_range((int)totals.named, 10, 12);
        assert_in_range((int)totals.wrong, 0, 1);
    }
}

static void test_an_exact_number_takes_the_builds_of_a_plain_bisection(void **state G_GNUC_UNUSED)
{
    LevelTotals totals = level_scene_play((LevelScene){ 1, .is_exact = true }, 50, SEED);
    assert_int_equal((int)totals.named, 50);
    assert_true(totals.builds / 50 <= 10 + 2 + 3.5); /* the ends, and checks of the build */
}

static void test_no_change_blames_no_commit(void **state G_GNUC_UNUSED)
{
    assert_in_range((int)level_scene_play((LevelScene){ .shift = 0 }, 20, SEED).no_change, 19, 20);
    assert_in_range((int)level_scene_play((LevelScene){ .layout = 3 }, 10, SEED).wrong, 0, 1);
}

static void test_no_change_rules_out_no_step_that_offsets_hide(void **state G_GNUC_UNUSED)
{
    LevelTotals totals = level_scene_play((LevelScene){ 3, .layout = 3 }, 30, SEED);
    assert_true(totals.no_change >= 10);
    assert_in_range((int)totals.denied, 0, 1);
}

static void test_what_hides_the_culprit_gives_a_range(void **state G_GNUC_UNUSED)
{
    const LevelScene scenes[] = { { 9, .layout = 3 }, { 5, .broken_share = 0.5 } };
    for (size_t i = 0; i < G_N_ELEMENTS(scenes); i++) {
        LevelTotals totals = level_scene_play(scenes[i], 20, SEED);
        assert_true(totals.held >= 3 && totals.held + totals.named >= 17);
    }
}

static void test_every_step_is_found(void **state G_GNUC_UNUSED)
{
    LevelScene scene = { 1, .steps = 5, .is_exact = true, .every_step = true };
    LevelTotals totals = level_scene_play(scene, 4, SEED);
    assert_int_equal((int)totals.named, 20);
    totals = level_scene_play((LevelScene){ 10, .steps = 2, .every_step = true }, 6, SEED);
    assert_true(totals.named >= 10 && totals.wrong == 0);
    totals = level_scene_play((LevelScene){ .creep = 5, .every_step = true }, 5, SEED);
    assert_true(totals.gradual >= 4 && totals.wrong == 0);
}

static void test_offsets_are_no_steps_and_hide_none(void **state G_GNUC_UNUSED)
{
    LevelScene scene = { 40, .steps = 3, .layout = 3, .every_step = true };
    LevelTotals totals = level_scene_play(scene, 15, SEED);
    assert_true(totals.named >= 40 && totals.wrong == 0 && totals.omitted == 0);
    totals = level_scene_play((LevelScene){ .layout = 3, .every_step = true }, 10, SEED);
    assert_int_equal((int)totals.wrong, 0);
}

/* Two like points, a rig that wanders with a heavy tail, and guesses that follow it. */
static bool confirms_like_points(GRand *random, double gap)
{
    Graph graph = { 2, .new_end = 1 };
    g_autoptr(Search) search =
        search_new(&graph, &(SearchOptions){ 1, .n_trees = 1, .switch_cost = 3, .flash_cost = 3,
                                             .seed = g_rand_int(random) });
    Confirmation *confirmation = confirmation_new(search);
    double rig = 0;
    for (int i = 0; i < 200; i++) {
        ConfirmationWish wish = { { 0, 1 },
                                  .share = 0.99,
                                  .levels = { rig + gap / 2, 1, .noise = 1 } };
        SearchRun run = { .reading = READING_PASS };
        run.point = confirmation_continue(confirmation, &run);
        if (run.point == NO_POINT)
            run.point = confirmation_start(confirmation, &wish, &run);
        rig += noise_normal(random) / 10;
        run.value = rig + gap * (double)run.point + tan(G_PI * (g_rand_double(random) - 0.5)) / 3;
        confirmation_record(confirmation, &run);
    }
    double p = confirmation_result(confirmation, 0, 1).p;
    confirmation_free(confirmation);
    return p <= 0.05;
}

static void test_a_bet_on_a_number_is_fair_whatever_the_noise(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    int alike = 0, unlike = 0;
    for (int i = 0; i < 400; i++) {
        alike += confirms_like_points(random, 0);
        unlike += confirms_like_points(random, 1);
    }
    assert_in_range(alike, 0, 28);
    assert_in_range(unlike, 360, 400);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_step_is_found_on_any_rig),
        cmocka_unit_test(test_an_exact_number_takes_the_builds_of_a_plain_bisection),
        cmocka_unit_test(test_no_change_blames_no_commit),
        cmocka_unit_test(test_no_change_rules_out_no_step_that_offsets_hide),
        cmocka_unit_test(test_what_hides_the_culprit_gives_a_range),
        cmocka_unit_test(test_every_step_is_found),
        cmocka_unit_test(test_offsets_are_no_steps_and_hide_none),
        cmocka_unit_test(test_a_bet_on_a_number_is_fair_whatever_the_noise),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
