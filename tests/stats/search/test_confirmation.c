/* The error bound of the randomised confirmation, and the search that rests on it. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "stats/search/reversal.h"
#include "tests/support/culprit_scene.h"

enum { POINTS = 12, BLOCKS_PER_PAIR = 15, WORKERS = 3 };

/* Confirms one pair after another, and bets hard on whatever its last runs suggest. */
typedef struct {
    Confirmation *confirmation;
    Counts recent[POINTS];
    size_t suspect;
    double least_p;
} Gambler;

static size_t gamble(void *self, SearchRun *idle)
{
    Gambler *gambler = self;
    size_t point = confirmation_continue(gambler->confirmation, idle);
    if (point != NO_POINT || gambler->suspect >= POINTS)
        return point;
    size_t suspect = gambler->suspect;
    ConfirmationWish wish = { { suspect - 1, suspect },
                              { rate_guess(gambler->recent[suspect - 1]),
                                rate_guess(gambler->recent[suspect]) },
                              .share = 0.5 };
    return confirmation_start(gambler->confirmation, &wish, idle);
}

static void learn(void *self, const SearchRun *run)
{
    Gambler *gambler = self;
    confirmation_record(gambler->confirmation, run);
    gambler->recent[run->point] =
        counts_add(gambler->recent[run->point], reading_counts(run->reading));
    ConfirmedPair pair =
        confirmation_result(gambler->confirmation, gambler->suspect - 1, gambler->suspect);
    gambler->least_p = fmin(gambler->least_p, pair.p);
    gambler->suspect += pair.blocks >= BLOCKS_PER_PAIR;
}

static bool always(void *self G_GNUC_UNUSED)
{
    return true;
}

static double rate_at(void *differs, size_t point, size_t board)
{
    return differs ? point % 2 : 0.1 + 0.3 * (double)board;
}

static double least_p(int seed, bool differs)
{
    static const Graph line = { .n_points = POINTS, .new_end = POINTS - 1 };
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    SearchOptions options = { 1 + seed % WORKERS, .n_trees = seed % 5 ? 0 : 1, .switch_cost = 10,
                              .flash_cost = seed % 2 * 5, .seed = seed };
    g_autoptr(Search) search = search_new(&line, &options);
    Gambler gambler = { confirmation_new(search), .suspect = 1, .least_p = 1 };
    search->strategy = (Strategy){ &gambler, gamble, learn, .is_finished = always };
    simulate(search, &(SimulatedLab){ .rate = rate_at,
                                      .context = differs ? &differs : NULL,
                                      .random = random,
                                      .noise = noise_random(random),
                                      .n_boards = options.n_workers,
                                      .lab_faults = 0.05 });
    confirmation_free(gambler.confirmation);
    return gambler.least_p;
}

static void like_points_are_seldom_confirmed_whatever_the_rig(void **state G_GNUC_UNUSED)
{
    int below[2] = { 0 };
    for (int seed = 0; seed < 1000; seed++) {
        double p = least_p(seed, false);
        below[0] += p <= 0.05;
        below[1] += p <= 0.3;
    }
    assert_in_range(below[0], 0, 50);
    assert_in_range(below[1], 20, 300);
}

static void points_that_differ_are_confirmed(void **state G_GNUC_UNUSED)
{
    int confirmed = 0;
    for (int seed = 0; seed < 50; seed++)
        confirmed += least_p(seed, true) <= 0.05;
    assert_in_range(confirmed, 47, 50);
}

static void rough_rigs_mislead_nobody(void **state G_GNUC_UNUSED)
{
    for (int changes = 0; changes < 2; changes++) {
        Scene scene = scene_of_change(0.05, changes ? 0.45 : 0.05, 10, 0);
        scene.commits = 64;
        scene.noise = NOISE_KINDS;
        SceneTally tally = scene_play(scene, NULL, 30, 1);
        assert_in_range(changes ? tally.right : tally.no_change, 28, 30);
        assert_in_range(tally.wrong, 0, 1);
    }
}

static void stale_builds_mislead_nobody(void **state G_GNUC_UNUSED)
{
    Scene scene = scene_of_change(0, 1, 10, 0);
    scene.stale_stretch = 100;
    SceneTally tally = scene_play(scene, NULL, 40, 1);
    assert_in_range(tally.right, 39, 40);
    assert_in_range(tally.stale, 5, 40);
}

static void builds_that_vary_mislead_nobody(void **state G_GNUC_UNUSED)
{
    for (int changes = 0; changes < 2; changes++) {
        Scene scene = scene_of_change(0.1, changes ? 0.7 : 0.1, 10, 0);
        scene.commits = 16;
        scene.noise = NOISE_BUILD;
        SceneTally tally = scene_play(scene, NULL, 20, 1);
        assert_in_range(changes ? tally.right : tally.no_change, 18, 20);
        assert_in_range(tally.wrong, 0, 1);
    }
}

static void quick_builds_show_an_accident_that_repeats(void **state G_GNUC_UNUSED)
{
    int blamed = 0;
    for (int seed = 0; seed < 60; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Rig) rig = rig_new(RIG_LINE, 16, 0, random);
        rig->switch_cost = NAN;
        rig->max_runs = 200;
        rig->lab.noise = (Noise){ NOISE_MISBUILD, .size = 1, .share = 0.4 };
        CulpritOptions options = culprit_default_options();
        g_autoptr(CulpritAnswer) found = rig_search(rig, &options, NULL);
        blamed += found->status == CULPRIT_FOUND;
    }
    assert_in_range(blamed, 0, 4);
}

static double rate_in(void *rates, size_t point, size_t board G_GNUC_UNUSED)
{
    return ((const double *)rates)[point];
}

/* In how many of 100 checks a revert with this rate is said not to cure a change of 5 to 30%. */
static int count_failed_cures(double reverted, NoiseKind noise)
{
    static const Graph line = { .n_points = REVERSAL_POINTS, .new_end = REVERSAL_NEW };
    int count = 0;
    for (int seed = 0; seed < 100; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Search) search =
            search_new(&line, &(SearchOptions){ 1, .switch_cost = 10, .seed = seed });
        Reversal *reversal = reversal_new(search, (Counts[]){ { 8, 152 }, { 45, 105 } }, 0.95);
        simulate(search, &(SimulatedLab){ .rate = rate_in,
                                          .context = (double[]){ 0.05, reverted, 0.3 },
                                          .random = random,
                                          .noise = noise_standard(noise, random) });
        count += reversal_outcome(reversal) == REVERSAL_DOES_NOT_CURE;
    }
    return count;
}

static void a_rig_that_got_worse_does_not_disprove_a_cure(void **state G_GNUC_UNUSED)
{
    for (NoiseKind noise = 0; noise < NOISE_LAYOUT; noise++)
        assert_in_range(count_failed_cures(0.05, noise), 0, 4);
    assert_in_range(count_failed_cures(0.3, NOISE_CALM), 90, 100);
}

/* The bets alone would give p = 0.001. */
static void a_coin_that_falls_on_one_side_confirms_nothing(void **state G_GNUC_UNUSED)
{
    Confirmation *confirmation = confirmation_new(NULL);
    confirmation_trust_builds(confirmation);
    SearchRun run = {
        .point = 0,
        .reading = READING_PASS,
        .bet = { .points = { 0, 1 }, .guesses = { { 1, 99 }, { 99, 1 } }, .length = 1, .stake = 1 }
    };
    for (run.bet.block = 1; run.bet.block <= 10; run.bet.block++)
        confirmation_record(confirmation, &run);
    assert_true(confirmation_result(confirmation, 0, 1).p == 1);
    run.point = 1;
    run.reading = READING_FAIL;
    confirmation_record(confirmation, &run);
    assert_true(confirmation_result(confirmation, 0, 1).p < 0.001);
    confirmation_free(confirmation);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(like_points_are_seldom_confirmed_whatever_the_rig),
        cmocka_unit_test(points_that_differ_are_confirmed),
        cmocka_unit_test(a_coin_that_falls_on_one_side_confirms_nothing),
        cmocka_unit_test(rough_rigs_mislead_nobody),
        cmocka_unit_test(stale_builds_mislead_nobody),
        cmocka_unit_test(builds_that_vary_mislead_nobody),
        cmocka_unit_test(quick_builds_show_an_accident_that_repeats),
        cmocka_unit_test(a_rig_that_got_worse_does_not_disprove_a_cure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
