/* The contract of the culprit search, on simulated rigs with fixed seeds. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "stats/fisher.h"
#include "tests/support/culprit_rig.h"

static CulpritAnswer *search_with_defaults(Rig *rig)
{
    CulpritOptions options = culprit_default_options();
    rig->max_runs = 20000;
    return rig_search(rig, &options, NULL);
}

static void assert_found(const CulpritAnswer *answer, size_t commit)
{
    assert_int_equal(answer->status, CULPRIT_FOUND);
    assert_int_equal(answer->best, commit);
    assert_true(answer->probability >= 0.95 && answer->p_adjusted <= 0.05);
    assert_int_equal(answer->n_suspects, 1);
    assert_int_equal(answer->runs_needed, 0);
}

/* The posterior alone, as it is on a calm rig before any confirmation. */
static Culprit *new_line(size_t n_commits, Search **search)
{
    static Graph graph;
    graph = (Graph){ .n_points = n_commits, .new_end = n_commits - 1 };
    CulpritOptions options = culprit_default_options();
    options.is_unconfirmed = true;
    *search = search_new(&graph, &(SearchOptions){ .n_workers = 1 });
    return culprit_new(*search, &options);
}

static void add(Culprit *search, size_t commit, size_t board, uint64_t failed, uint64_t runs)
{
    culprit_add_earlier(search, commit, board,
                        (Counts){ .failed = failed, .passed = runs - failed });
}

static CulpritStatus status_of(Culprit *search)
{
    g_autoptr(CulpritAnswer) answer = culprit_answer(search);
    return answer->status;
}

static void finds_every_commit_of_every_shape_both_ways(void **state G_GNUC_UNUSED)
{
    static const size_t sizes[] = { 2, 3, 4, 9, 40 };
    for (RigShape shape = RIG_LINE; shape <= RIG_FORK; shape++) {
        for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
            for (size_t n = 2; n < 2 * sizes[i]; n++) {
                g_autoptr(GRand) random = g_rand_new_with_seed(n);
                bool is_fix = n % 2;
                g_autoptr(Rig) rig = rig_new(shape, sizes[i], is_fix, random);
                rig_change_rate(rig, n / 2, is_fix ? -1 : 1);
                g_autoptr(CulpritAnswer) answer = search_with_defaults(rig);
                assert_found(answer, n / 2);
                assert_true(answer->before.rate == is_fix && answer->after.rate == !is_fix);
                assert_false(answer->unexplained);
            }
        }
    }
}

static void finds_a_commit_among_100000(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Rig) rig = rig_new(RIG_TANGLE, 100000, 0, random);
    rig_change_rate(rig, 61234, 1);
    g_autoptr(CulpritAnswer) answer = search_with_defaults(rig);
    assert_found(answer, 61234);
    assert_in_range(answer->n_tested, 10, 25);
}

static void is_mostly_right_on_noisy_rates(void **state G_GNUC_UNUSED)
{
    int right = 0;
    for (int seed = 0; seed < 120; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Rig) rig = rig_new(seed % 4, 200, 0.1, random);
        size_t culprit = rig_random_candidate(rig);
        rig_change_rate(rig, culprit, 0.45);
        g_autoptr(CulpritAnswer) answer = search_with_defaults(rig);
        right += answer->status == CULPRIT_FOUND && answer->best == culprit;
    }
    assert_in_range(right, 112, 120);
}

static void stops_by_itself_when_nothing_changed(void **state G_GNUC_UNUSED)
{
    static const double rates[] = { 0, 0.03, 0.5, 1 };
    int stopped = 0;
    for (int seed = 0; seed < 40; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Rig) rig = rig_new(RIG_TOPICS, 2 + 3 * seed, rates[seed % 4], random);
        g_autoptr(CulpritAnswer) answer = search_with_defaults(rig);
        if (answer->status != CULPRIT_NO_CHANGE)
            continue;
        stopped++;
        assert_int_equal(answer->n_suspects, 0);
        assert_true(answer->excluded_change <= (rates[seed % 4] == 0 ? 0.02 : 0.15));
    }
    assert_in_range(stopped, 39, 40);
}

/* Board 2 fails everywhere, and commit 5 has failed in all its runs on BOARD. */
static CulpritAnswer *answer_with_failures_on(size_t board)
{
    static const Graph line = { .n_points = 10, .new_end = 9 };
    CulpritOptions options = culprit_default_options();
    g_autoptr(Search) search = search_new(&line, &(SearchOptions){ .n_workers = 1 });
    g_autoptr(Culprit) culprit = culprit_new(search, &options);
    for (size_t end = 0; end <= 9; end += 9)
        for (size_t each = 0; each < 3; each++)
            add(culprit, end, each, each == 2 ? 300 : 0, 300);
    add(culprit, 5, board, 20, 20);
    return culprit_answer(culprit);
}

static void a_broken_board_is_no_broken_commit(void **state G_GNUC_UNUSED)
{
    g_autoptr(CulpritAnswer) of_board = answer_with_failures_on(2);
    assert_int_equal(of_board->status, CULPRIT_NO_CHANGE);
    assert_false(of_board->unexplained);
    g_autoptr(CulpritAnswer) of_commit = answer_with_failures_on(0);
    assert_int_equal(of_commit->status, CULPRIT_NO_CHANGE);
    assert_true(of_commit->unexplained);
    assert_int_equal(of_commit->undone_near, 5);
}

static void a_change_that_was_undone_is_no_change(void **state G_GNUC_UNUSED)
{
    static const size_t breaks[][2] = { { 50, 51 }, { 45, 55 }, { 20, 70 } };
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(breaks); i++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(i);
        g_autoptr(Rig) rig = rig_new(RIG_LINE, 101, i % 2, random);
        rig_change_rate(rig, breaks[i / 2][0], i % 2 ? -1 : 1);
        rig_change_rate(rig, breaks[i / 2][1], i % 2 ? 1 : -1);
        CulpritOptions options = culprit_default_options();
        options.look = CULPRIT_LOOK_AT_BOTH;
        SimulatedCost cost;
        g_autoptr(CulpritAnswer) answer = rig_search(rig, &options, &cost);
        assert_int_equal(answer->status, CULPRIT_NO_CHANGE);
        assert_in_range(cost.runs, 1, 1000);
    }
}

static void very_many_runs_do_not_fake_a_change(void **state G_GNUC_UNUSED)
{
    for (uint64_t percent = 1; percent < 100; percent++) {
        g_autoptr(Search) shared = NULL;
        g_autoptr(Culprit) search = new_line(2, &shared);
        add(search, 0, 0, percent * 10000 - 100, 1000000);
        add(search, 1, 0, percent * 10000 + 100, 1000000);
        assert_int_equal(status_of(search), CULPRIT_NO_CHANGE);
    }
}

static void a_sharp_posterior_is_not_enough(void **state G_GNUC_UNUSED)
{
    g_autoptr(Search) shared = NULL;
    g_autoptr(Culprit) search = new_line(1001, &shared);
    add(search, 499, 0, 0, 8);
    add(search, 500, 0, 8, 8);
    g_autoptr(CulpritAnswer) answer = culprit_answer(search);
    assert_true(answer->probability > 0.99);
    assert_float_equal(answer->p, 2.0 / 12870, 1e-9);
    assert_float_equal(answer->p_adjusted, 2000.0 / 12870, 1e-6);
    assert_int_equal(answer->status, CULPRIT_SEARCHING);

    add(search, 0, 0, 0, 1);
    add(search, 1000, 0, 1, 1);
    assert_int_equal(status_of(search), CULPRIT_FOUND);
}

static void out_of_budget_lists_suspects_and_runs_needed(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autoptr(Rig) rig = rig_new(RIG_LINE, 1000, 0, random);
    rig_change_rate(rig, 333, 0.5);
    CulpritOptions options = culprit_default_options();
    rig->max_runs = 40;
    options.n_workers = 3;
    SimulatedCost cost;
    g_autoptr(CulpritAnswer) answer = rig_search(rig, &options, &cost);
    assert_int_equal(answer->status, CULPRIT_SEARCHING);
    assert_int_equal(cost.runs, 40);
    assert_int_equal(counts_total(counts_add(answer->before.counts, answer->after.counts)), 40);
    assert_in_range(answer->runs_needed, 20, 200);
    double held = 0;
    for (size_t i = 0; i < answer->n_suspects; i++)
        held += answer->posterior[answer->suspects[i]];
    assert_true(held >= 0.95 && answer->n_suspects < 999 && answer->suspects[0] == answer->best);
}

static void weights_steer_and_exclude(void **state G_GNUC_UNUSED)
{
    double weights[300];
    for (size_t commit = 0; commit < 300; commit++)
        weights[commit] = commit % 10 ? 0 : commit == 70 ? 500 : 1;
    for (size_t culprit = 70; culprit <= 210; culprit += 140) {
        g_autoptr(GRand) random = g_rand_new_with_seed(1);
        g_autoptr(Rig) rig = rig_new(RIG_LINE, 300, 0, random);
        rig->graph.weights = weights;
        rig_change_rate(rig, culprit, 1);
        g_autoptr(CulpritAnswer) answer = search_with_defaults(rig);
        assert_found(answer, culprit);
        assert_true(answer->posterior[culprit + 1] == 0);
        assert_in_range(answer->n_tested, 2, culprit == 70 ? 3 : 9);
    }
}

static Rig *line_with_stretch(GRand *random, size_t first, size_t last, size_t culprit)
{
    Rig *rig = rig_new(RIG_LINE, 5000, 0, random);
    for (size_t commit = first; commit <= last; commit++)
        rig->untestable[commit] = true;
    if (culprit != NO_POINT)
        rig_change_rate(rig, culprit, 1);
    return rig;
}

static void works_around_a_long_broken_stretch(void **state G_GNUC_UNUSED)
{
    static const size_t cases[][3] = {
        { 1000, 4000, 999 }, { 1000, 4000, 4002 }, { 0, 3000, 3500 }, { 2000, 4999, 1990 }
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(1);
        g_autoptr(Rig) rig = line_with_stretch(random, cases[i][0], cases[i][1], cases[i][2]);
        g_autoptr(CulpritAnswer) answer = search_with_defaults(rig);
        assert_found(answer, cases[i][2]);
        assert_in_range(answer->n_tested, 2, 80);
    }
}

static void lists_all_that_a_broken_stretch_hides(void **state G_GNUC_UNUSED)
{
    static const size_t lengths[] = { 1, 5, 40, 3000 };
    for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(1);
        g_autoptr(Rig) rig = line_with_stretch(random, 1000, 999 + lengths[i], 1000);
        g_autoptr(CulpritAnswer) answer = search_with_defaults(rig);
        assert_int_equal(answer->status, CULPRIT_HIDDEN);
        assert_int_equal(answer->n_suspects, lengths[i] + 1);
        for (size_t nth = 0; nth < answer->n_suspects; nth++)
            assert_in_range(answer->suspects[nth], 1000, 1000 + lengths[i]);
        assert_in_range(answer->n_tested, 2, 100);
    }
}

static void an_untestable_end_is_never_no_change(void **state G_GNUC_UNUSED)
{
    static const size_t cases[][2] = { { 0, 0 }, { 4990, 4999 }, { 0, 4999 }, { 1, 4999 } };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(1);
        g_autoptr(Rig) rig = line_with_stretch(random, cases[i][0], cases[i][1], NO_POINT);
        g_autoptr(CulpritAnswer) answer = search_with_defaults(rig);
        assert_int_equal(answer->status, CULPRIT_ENDS_UNTESTABLE);
        assert_in_range(answer->n_tested, 1, 100);
    }
}

static void runs_that_say_nothing_stay_out_of_the_counts(void **state G_GNUC_UNUSED)
{
    Graph line = { .n_points = 10, .new_end = 9 };
    CulpritOptions options = culprit_default_options();
    g_autoptr(Search) search = search_new(&line, &(SearchOptions){ .n_workers = 1 });
    CulpritStrategy *strategy = culprit_strategy_new(search, &options);
    static const Reading flaky[] = { READING_UNTESTABLE, READING_PASS, READING_LAB_FAULT };
    for (size_t i = 0; i < G_N_ELEMENTS(flaky); i++)
        search_record(search, &(SearchRun){ NO_WORKER, .point = 3, .reading = flaky[i] });
    for (int i = 0; i < 20; i++)
        search_record(search, &(SearchRun){ NO_WORKER, .point = 5, .reading = READING_SET_ASIDE });
    g_autoptr(CulpritAnswer) answer = culprit_strategy_answer(strategy);
    assert_int_equal(search_runs(search), 22);
    assert_int_equal(counts_total(counts_add(answer->before.counts, answer->after.counts)), 1);
    assert_int_equal(answer->n_tested, 2);
    assert_true(!answer->tested[0].untestable && answer->tested[0].set_aside == 1);
    assert_true(answer->tested[1].untestable && answer->tested[1].set_aside == 20);
}

static void two_steps_name_a_true_one_and_say_so(void **state G_GNUC_UNUSED)
{
    int right = 0, flagged = 0;
    for (int seed = 0; seed < 40; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Rig) rig = rig_new(RIG_LINE, 64, 0, random);
        rig_change_rate(rig, 20, 0.5);
        rig_change_rate(rig, 45, 0.5);
        CulpritOptions options = culprit_default_options();
        options.look = CULPRIT_LOOK;
        g_autoptr(CulpritAnswer) answer = rig_search(rig, &options, NULL);
        right += answer->status == CULPRIT_FOUND && (answer->best == 20 || answer->best == 45);
        flagged += answer->unexplained;
    }
    assert_in_range(right, 37, 40);
    assert_in_range(flagged, 35, 40);
}

static void a_board_is_not_a_culprit(void **state G_GNUC_UNUSED)
{
    /* The same lopsided table is a culprit on one board, and nothing across two. */
    for (size_t board = 0; board < 2; board++) {
        g_autoptr(Search) shared = NULL;
        g_autoptr(Culprit) search = new_line(20, &shared);
        add(search, 9, 0, 0, 200);
        add(search, 10, board, 100, 200);
        assert_int_equal(status_of(search), board ? CULPRIT_SEARCHING : CULPRIT_FOUND);
    }
}

static void one_bad_board_of_four_misleads_nobody(void **state G_GNUC_UNUSED)
{
    int right = 0;
    for (int seed = 0; seed < 30; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Rig) rig = rig_new(RIG_LINE, 100, 0.02, random);
        CulpritOptions options = culprit_default_options();
        options.n_workers = rig->n_boards = 4;
        rig->bad_board = 0.4;
        bool changed = seed % 2;
        rig_change_rate(rig, 37, changed ? 0.4 : 0);
        g_autoptr(CulpritAnswer) answer = rig_search(rig, &options, NULL);
        right += changed ? answer->status == CULPRIT_FOUND && answer->best == 37
                         : answer->status == CULPRIT_NO_CHANGE;
    }
    assert_in_range(right, 28, 30);
}

static void waits_for_outstanding_trials(void **state G_GNUC_UNUSED)
{
    Graph line = { .n_points = 100, .new_end = 99 };
    CulpritOptions options = culprit_default_options();
    g_autoptr(Search) search = search_new(&line, &(SearchOptions){ 2, .max_runs = 1 });
    culprit_strategy_new(search, &options);
    SearchRun first = { .worker = 0 }, second = { .worker = 1 };
    assert_true(search_next(search, &first));
    assert_false(search_next(search, &second));
    first.reading = READING_LAB_FAULT;
    search_record(search, &first);
    assert_true(search_next(search, &second));
    second.reading = READING_PASS;
    search_record(search, &second);
    assert_false(search_next(search, &first));
    assert_int_equal(search->n_busy, 0);
}

/* Recounts the table from the graph, by other means than the search's. */
static void assert_consistent(const Rig *rig, const CulpritAnswer *answer)
{
    g_autofree bool *has_best = rig_descendants(rig, answer->best);
    Counts sides[2] = { 0 };
    for (size_t i = 0; i < answer->n_tested; i++) {
        const CulpritTested *tested = &answer->tested[i];
        assert_int_equal(tested->has_best, has_best[tested->commit]);
        sides[tested->has_best] = counts_add(sides[tested->has_best], tested->counts);
    }
    assert_memory_equal(&sides[0], &answer->before.counts, sizeof(Counts));
    assert_memory_equal(&sides[1], &answer->after.counts, sizeof(Counts));
    if (rig->n_boards == 1)
        assert_float_equal(answer->p, fisher_two_sided(sides[0], sides[1]), 1e-9);
    double total = 0;
    for (size_t commit = 0; commit < rig->graph.n_points; commit++)
        total += answer->posterior[commit];
    assert_true(fabs(total - 1) < 1e-6);
    assert_true(isfinite(answer->change_probability + answer->excluded_change + answer->p));
}

static Rig *random_rig(GRand *random, double *weights, size_t most_commits)
{
    size_t n = g_rand_int_range(random, 2, most_commits + 1);
    Rig *rig =
        rig_new(g_rand_int_range(random, 0, 4), n, 0.2 * g_rand_int_range(random, 0, 2), random);
    size_t culprit = rig_random_candidate(rig);
    double broken = g_rand_boolean(random) ? 0 : g_rand_double(random);
    for (size_t commit = 0; commit < n; commit++) {
        rig->untestable[commit] = g_rand_double(random) < broken;
        weights[commit] = commit == culprit ? 1 : g_rand_int_range(random, 0, 3) * 50;
    }
    rig->graph.weights = g_rand_boolean(random) ? weights : NULL;
    rig->n_boards = g_rand_boolean(random) ? 1 : 3;
    rig_change_rate(rig, culprit, 0.4 * g_rand_int_range(random, 0, 3));
    return rig;
}

static CulpritAnswer *replay(const Rig *rig, const CulpritOptions *options)
{
    g_autoptr(Search) search =
        search_new(&rig->graph, &(SearchOptions){ 1, .switch_cost = rig->switch_cost });
    CulpritStrategy *strategy = culprit_strategy_new(search, options);
    strategy->only_clean = rig->found_stale;
    for (size_t i = 0; i < rig->runs->len; i++) {
        SearchRun run = g_array_index(rig->runs, SearchRun, i);
        run.worker = NO_WORKER;
        search_record(search, &run);
    }
    return culprit_strategy_answer(strategy);
}

/* The simulator itself asserts that no search stops unfinished with budget left. */
static void any_search_ends_and_replays_to_the_same_answer(void **state G_GNUC_UNUSED)
{
    const char *wanted = g_getenv("CULPRIT_SEEDS");
    for (gint64 seed = 0; seed < (wanted ? g_ascii_strtoll(wanted, NULL, 10) : 300); seed++) {
        double weights[80];
        bool never_boots[80];
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Rig) rig = random_rig(random, weights, G_N_ELEMENTS(weights));
        g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(SearchRun));
        rig->runs = runs;
        bool has_trouble = seed % 7 < 2;
        for (size_t commit = 0; has_trouble && commit < rig->graph.n_points; commit++)
            never_boots[commit] = seed % 4 == 0 && g_rand_double(random) < 0.1;
        if (has_trouble)
            rig->lab = (SimulatedLab){ .never_boots = never_boots,
                                       .flaky_builds = 0.3 * g_rand_double(random),
                                       .lab_faults = 0.2 * g_rand_double(random),
                                       .needs_clean = g_rand_boolean(random) };
        CulpritOptions options = culprit_default_options();
        options.n_workers = rig->n_boards + seed % 2;
        rig->switch_cost = seed % 3 * 20;
        options.smallest_change = 0.1;
        rig->max_runs = seed % 5 ? 10000 : 1 + seed % 50;
        SimulatedCost cost;
        g_autoptr(CulpritAnswer) answer = rig_search(rig, &options, &cost);
        if (cost.runs >= 10000)
            fail_msg("seed %d is undecided after %d runs", (int)seed, (int)cost.runs);
        assert_consistent(rig, answer);

        g_autoptr(CulpritAnswer) again = replay(rig, &options);
        if (again->status != answer->status || again->best != answer->best)
            fail_msg("seed %d replays to another answer", (int)seed);
        assert_float_equal(again->probability, answer->probability, 1e-6);
        assert_int_equal(again->unexplained, answer->unexplained);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_every_commit_of_every_shape_both_ways),
        cmocka_unit_test(finds_a_commit_among_100000),
        cmocka_unit_test(is_mostly_right_on_noisy_rates),
        cmocka_unit_test(stops_by_itself_when_nothing_changed),
        cmocka_unit_test(a_change_that_was_undone_is_no_change),
        cmocka_unit_test(a_broken_board_is_no_broken_commit),
        cmocka_unit_test(very_many_runs_do_not_fake_a_change),
        cmocka_unit_test(a_sharp_posterior_is_not_enough),
        cmocka_unit_test(out_of_budget_lists_suspects_and_runs_needed),
        cmocka_unit_test(weights_steer_and_exclude),
        cmocka_unit_test(works_around_a_long_broken_stretch),
        cmocka_unit_test(lists_all_that_a_broken_stretch_hides),
        cmocka_unit_test(an_untestable_end_is_never_no_change),
        cmocka_unit_test(runs_that_say_nothing_stay_out_of_the_counts),
        cmocka_unit_test(two_steps_name_a_true_one_and_say_so),
        cmocka_unit_test(a_board_is_not_a_culprit),
        cmocka_unit_test(one_bad_board_of_four_misleads_nobody),
        cmocka_unit_test(waits_for_outstanding_trials),
        cmocka_unit_test(any_search_ends_and_replays_to_the_same_answer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
