/* Who builds what, and when: builders that work ahead, and workers that share one host. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "stats/search/blocks.h"
#include "stats/search/builders.h"
#include "stats/search/changes/rates.h"
#include "tests/support/culprit_scene.h"

enum { SEARCHES = 8, SEED = 5 };

static double time_of(Scene scene, size_t boards)
{
    scene.boards = boards;
    SceneTally tally = scene_play(scene, NULL, SEARCHES, SEED);
    assert_int_equal(tally.right, SEARCHES);
    return tally.time;
}

static void building_ahead_saves_time(void **state G_GNUC_UNUSED)
{
    Scene scene = scene_of_change(0, 0.5, 10, 1);
    double without = time_of(scene, 1);
    scene.builders = 1;
    assert_true(time_of(scene, 1) < 0.85 * without);
}

static void no_two_builders_make_one_build(void **state G_GNUC_UNUSED)
{
    Graph graph = { .n_points = 2, .new_end = 1 };
    g_autoptr(Search) search = search_new(
        &graph, &(SearchOptions){ .n_workers = 1, .shares_builds = true, .n_builders = 3 });
    SearchBuild builds[3];
    assert_true(search_next_build(search, 0, &builds[0]));
    assert_true(search_next_build(search, 1, &builds[1]));
    assert_int_not_equal(builds[0].point, builds[1].point);
    assert_false(search_next_build(search, 2, &builds[2]));

    search_end_build(search, 0, BUILD_FAILED);
    search_end_build(search, 1, BUILD_DROPPED);
    assert_true(search_next_build(search, 2, &builds[2]));
    assert_int_equal(builds[2].point, builds[1].point);
    assert_false(search_next_build(search, 0, &builds[0]));
}

static void boards_that_share_a_host_do_not_swamp_it(void **state G_GNUC_UNUSED)
{
    Scene scene = scene_of_change(0, 1, 61, 1);
    for (scene.host = HOST_LOCKED; scene.host <= HOST_CROWDED; scene.host++)
        assert_true(time_of(scene, 8) < 1.05 * time_of(scene, 1));
    scene.host = HOST_ROOMY;
    assert_true(time_of(scene, 8) < 0.75 * time_of(scene, 1));
}

/* Nothing says beforehand that a second board's first build would be the dearest of all. */
static void no_board_joins_in_where_that_could_only_lose_time(void **state G_GNUC_UNUSED)
{
    Scene scene = scene_of_change(0, 0.5, NAN, NAN);
    scene.clean_build_time = 60;
    for (int i = 0; i < 4; i++) {
        scene.host = HOST_LOCKED + i % 2;
        scene.builds_all = i / 2;
        assert_true(time_of(scene, 8) <= 1.001 * time_of(scene, 1));
    }
}

static void boards_join_in_where_tests_take_the_time(void **state G_GNUC_UNUSED)
{
    Scene scene = scene_of_change(0, 0.1, NAN, NAN);
    scene.clean_build_time = 9;
    scene.builds_all = true;
    double alone = time_of(scene, 1);
    for (scene.host = HOST_ROOMY; scene.host <= HOST_CROWDED; scene.host++)
        assert_true(time_of(scene, 8) < (scene.host == HOST_ROOMY ? 0.7 : 0.9) * alone);
}

static void every_board_runs_before_no_change(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    g_autoptr(Rig) rig = rig_new(RIG_LINE, 64, 0, random);
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(SearchRun));
    rig->runs = runs;
    rig->switch_cost = 200;
    rig->lab.host = HOST_LOCKED;
    CulpritOptions options = culprit_default_options();
    options.n_workers = rig->n_boards = 8;
    g_autoptr(CulpritAnswer) answer = rig_search(rig, &options, NULL);
    assert_int_equal(answer->status, CULPRIT_NO_CHANGE);
    unsigned ran_new = 0;
    for (size_t i = 0; i < runs->len; i++) {
        SearchRun run = g_array_index(runs, SearchRun, i);
        ran_new |= run.point == rig->graph.new_end ? 1U << run.board : 0;
    }
    assert_int_equal(ran_new, 0xff);
}

typedef struct {
    bool compares; /* else it follows rates */
    size_t n_workers, n_boards;
    bool stamps_builds;
    unsigned boards_seen[2]; /* at each end, as bits */
} HostTrial;

static double steady_rate(void *context G_GNUC_UNUSED, size_t point G_GNUC_UNUSED,
                          size_t board G_GNUC_UNUSED)
{
    return 0.1;
}

static void note_board(void *context, const SearchRun *run)
{
    ((HostTrial *)context)->boards_seen[run->point > 0] |= 1U << run->board;
}

static SimulatedCost on_one_host(HostTrial *trial)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    size_t last = trial->compares ? 1 : 99;
    Graph graph = { .n_points = last + 1, .new_end = last };
    g_autoptr(RateEvidence) evidence =
        rate_evidence_new(&(RateQuestion){ last + 1, trial->n_boards, 0.05, 0.2, true });
    g_autoptr(Search) search = search_new(
        &graph, &(SearchOptions){ trial->n_workers, .has_one_board = trial->n_boards == 1,
                                  .switch_cost = NAN, .flash_cost = NAN });
    if (trial->compares)
        blocks_strategy_new(search, 100, 0);
    else
        rate_strategy_start(search, evidence, RATE_DEFAULT_SAMPLES, NULL);
    return simulate(search, &(SimulatedLab){ steady_rate, note_board, trial, random,
                                             .n_boards = trial->n_boards, .host = HOST_LOCKED,
                                             .clean_build_time = 60, .builds_all = true,
                                             .stamps_builds = trial->stamps_builds });
}

static void more_jobs_are_no_slower_than_one(void **state G_GNUC_UNUSED)
{
    for (int i = 0; i < 4; i++)
        assert_true(on_one_host(&(HostTrial){ i % 2, 8, 1, .stamps_builds = i / 2 }).time <=
                    on_one_host(&(HostTrial){ i % 2, 1, 1, .stamps_builds = i / 2 }).time);
}

/* Two builds for each further board cannot be avoided. */
static void every_board_compares_for_few_more_builds(void **state G_GNUC_UNUSED)
{
    for (int stamps = 0; stamps < 2; stamps++) {
        HostTrial one = { true, 1, 1, .stamps_builds = stamps };
        HostTrial many = { true, 8, 8, .stamps_builds = stamps };
        assert_in_range(on_one_host(&many).builds, 16, on_one_host(&one).builds + 16);
        assert_int_equal(many.boards_seen[0] & many.boards_seen[1], 0xff);
    }
}

static void no_job_joins_in_only_to_find_no_change(void **state G_GNUC_UNUSED)
{
    uint64_t builds[2];
    for (int many = 0; many < 2; many++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
        g_autoptr(Rig) rig = rig_new(RIG_LINE, 64, 0, random);
        rig->switch_cost = rig->flash_cost = NAN;
        rig->lab = (SimulatedLab){ .host = HOST_LOCKED, .clean_build_time = 200 };
        CulpritOptions options = culprit_default_options();
        options.n_workers = many ? 8 : 1;
        SimulatedCost cost;
        g_autoptr(CulpritAnswer) answer = rig_search(rig, &options, &cost);
        assert_int_equal(answer->status, CULPRIT_NO_CHANGE);
        builds[many] = cost.builds;
    }
    assert_int_equal(builds[1], builds[0]);
}

static void any_search_with_builders_or_one_host_ends(void **state G_GNUC_UNUSED)
{
    for (unsigned seed = 0; seed < 60; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Rig) rig = rig_new(seed % 4, 40, 0, random);
        size_t culprit = rig_random_candidate(rig);
        rig_change_rate(rig, culprit, 1);
        rig->n_builders = seed % 3;
        rig->flash_cost = 1;
        rig->lab = (SimulatedLab){ .host = rig->n_builders ? HOST_EACH : HOST_LOCKED + seed % 2,
                                   .flaky_builds = 0.1 * g_rand_double(random),
                                   .lab_faults = 0.1 * g_rand_double(random) };
        CulpritOptions options = culprit_default_options();
        options.n_workers = rig->n_boards = 1 + seed % 5;
        g_autoptr(CulpritAnswer) answer = rig_search(rig, &options, NULL);
        assert_int_equal(answer->status, CULPRIT_FOUND);
        assert_int_equal(answer->best, culprit);
    }
}

static void near_builds_are_learnt_to_be_cheaper(void **state G_GNUC_UNUSED)
{
    Costs falling = { 0 }, flat = { 0 };
    for (size_t distance = 1024; distance; distance /= 2) {
        SearchRun run = { .times = { ARRIVAL_MOVED, .building = sqrt((double)distance) } };
        costs_add_distance(&falling, &run, distance);
        run.times.building = 7;
        costs_add_distance(&flat, &run, distance);
    }
    assert_float_equal(costs_distance_factor(&falling, 2), 0.25, 0.02);
    assert_float_equal(costs_distance_factor(&falling, 32), 1, 1e-6);
    assert_float_equal(costs_distance_factor(&flat, 2), 1, 1e-6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(building_ahead_saves_time),
        cmocka_unit_test(no_two_builders_make_one_build),
        cmocka_unit_test(boards_that_share_a_host_do_not_swamp_it),
        cmocka_unit_test(no_board_joins_in_where_that_could_only_lose_time),
        cmocka_unit_test(boards_join_in_where_tests_take_the_time),
        cmocka_unit_test(every_board_runs_before_no_change),
        cmocka_unit_test(more_jobs_are_no_slower_than_one),
        cmocka_unit_test(every_board_compares_for_few_more_builds),
        cmocka_unit_test(no_job_joins_in_only_to_find_no_change),
        cmocka_unit_test(any_search_with_builders_or_one_host_ends),
        cmocka_unit_test(near_builds_are_learnt_to_be_cheaper),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
