#include "stats/search/changes/hints.h"
#include "tests/support/transitions_rig.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static size_t visit_line(const OutputState *states, TransitionOptions options, size_t n_workers,
                         bool *visited)
{
    g_autoptr(GArray) strands = strands_of_line(options.n_commits);
    options.n_channels = MAX(options.n_channels, 1);
    return simulate_outputs(strands, &options, n_workers, states, visited).builds;
}

static void three_close_changes_take_14_builds(void **unused G_GNUC_UNUSED)
{
    for (size_t shift = 0; shift < 2; shift++) {
        size_t changes[] = { 55 + shift, 59 + shift, 65 + shift };
        g_autofree OutputState *states = states_with_changes(220, changes, 3);
        bool visited[220] = { false };
        size_t builds = visit_line(states, (TransitionOptions){ .n_commits = 220 }, 1, visited);
        assert_in_range(builds, 6, 14 + 2 * shift);
    }
}

static void every_lasting_change_is_bracketed(void **unused G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    for (int round = 0; round < 500; round++) {
        size_t n = g_rand_int_range(random, 2, 200), n_channels = g_rand_int_range(random, 1, 4);
        g_autofree OutputState *truth = g_new0(OutputState, n * n_channels);
        g_autofree OutputState *seen = g_new(OutputState, n * n_channels);
        for (size_t i = 0; i < n * n_channels; i++) {
            truth[i] = i < n_channels ? 1 : truth[i - n_channels] + (g_rand_double(random) < 0.03);
            seen[i] = round % 2 && g_rand_double(random) < 0.2 ? STATE_UNKNOWN : truth[i];
        }
        g_autofree bool *visited = g_new0(bool, n);
        TransitionOptions options = { n, n_channels, false, g_rand_int_range(random, 0, 4) };
        visit_line(seen, options, g_rand_int_range(random, 1, 9), visited);
        for (size_t i = n_channels; i < n * n_channels; i++)
            if (truth[i] != truth[i - n_channels])
                assert_true(visited[i / n_channels] && visited[i / n_channels - 1]);
    }
}

static void samples_catch_a_change_that_was_undone(void **unused G_GNUC_UNUSED)
{
    OutputState states[101];
    for (size_t start = 1; start <= 80; start++) {
        for (size_t i = 0; i < 101; i++)
            states[i] = i >= start && i < start + 20 ? 2 : 1;
        bool plain[101] = { false }, sampled[101] = { false }, all[101] = { false };
        assert_int_equal(visit_line(states, (TransitionOptions){ .n_commits = 101 }, 1, plain), 2);
        visit_line(states, (TransitionOptions){ .n_commits = 101, .samples = 4 }, 1, sampled);
        assert_true(sampled[start - 1] && sampled[start]);
        assert_true(sampled[start + 19] && sampled[start + 20]);
        TransitionOptions every = { .n_commits = 101, .all = true };
        assert_int_equal(visit_line(states, every, 3, all), 101);
    }
}

static void a_dropped_visit_is_proposed_again(void **unused G_GNUC_UNUSED)
{
    g_autoptr(GArray) strands = strands_of_line(2);
    g_autoptr(TransitionSearch) search =
        transition_search_new(strands, &(TransitionOptions){ 2, 1, false, 0 });
    Visit first, second, again;
    assert_true(transition_search_next(search, 3, &first));
    assert_true(transition_search_next(search, 3, &second));
    assert_false(transition_search_next(search, 3, &again));
    transition_search_drop(search, first.commit);
    assert_true(transition_search_next(search, 3, &again));
    assert_int_equal(again.commit, first.commit);
}

/*  0 - 1 ------- 5 ----- 7      5 merges 4, and 7 merges 6.
 *   \- 2 - 3 - 4 -/ \- 6 -/  */
static const Graph merges = { 8,
                              (const size_t[]){ 0, 0, 1, 2, 3, 4, 6, 7, 9 },
                              (const size_t[]){ 0, 0, 2, 3, 1, 4, 5, 5, 6 },
                              0,
                              7,
                              NULL };

static void only_a_merge_that_changed_the_output_is_entered(void **unused G_GNUC_UNUSED)
{
    const OutputState states[] = { 1, 1, 1, 2, 2, 2, 2, 2 };
    for (int branches = 0; branches < 2; branches++) {
        g_autoptr(GArray) strands = strands_of_graph(&merges, branches);
        assert_int_equal(strands->len, branches ? 3 : 1);
        bool visited[8] = { false };
        simulate_outputs(strands, &(TransitionOptions){ 8, 1, false, 0 }, 1, states, visited);
        assert_true(visited[1] && visited[5] && !visited[6]);
        assert_int_equal(visited[2] && visited[3], branches);
    }
}

static void the_trunk_reaches_an_old_end_on_a_branch(void **unused G_GNUC_UNUSED)
{
    Graph graph = merges;
    graph.old_end = 3;
    g_autoptr(GArray) strands = strands_of_graph(&graph, false);
    const Strand *trunk = &g_array_index(strands, Strand, 0);
    assert_int_equal(trunk->commits->len, 4);
    assert_memory_equal(trunk->commits->data, ((size_t[]){ 3, 4, 5, 7 }), 4 * sizeof(size_t));
    graph.new_end = 1;
    assert_null(strands_of_graph(&graph, false));
}

static void every_change_of_rate_is_named(void **unused G_GNUC_UNUSED)
{
    RateRig rig = { .n_commits = 200, .n_rates = 4, .rates = { 0, 0.1, 0.5, 0.05 } };
    for (int variant = 0; variant < 3; variant++) {
        rig.n_jobs = variant == 1 ? 4 : 1;
        rig.untestable = variant == 2 ? 0.3 : 0;
        RateScore score = simulate_rates(&rig, 20, 7);
        assert_in_range(score.all_found, 18, 20);
        assert_in_range(score.any_false, 0, 1);
    }
}

static void a_bad_board_fakes_no_change_of_rate(void **unused G_GNUC_UNUSED)
{
    RateRig rig = {
        .n_commits = 200, .n_rates = 1, .rates = { 0.02 }, .n_boards = 4, .bad_board = 0.8
    };
    assert_int_equal(simulate_rates(&rig, 20, 7).any_false, 0);
    rig.retire_after = 300;
    assert_int_equal(simulate_rates(&rig, 20, 7).any_false, 0);
    rig.n_rates = 2;
    rig.rates[1] = 0.5;
    assert_in_range(simulate_rates(&rig, 20, 7).all_found, 18, 20);
}

static void an_unsteady_rig_fakes_no_change_of_rate(void **unused G_GNUC_UNUSED)
{
    for (NoiseKind noise = NOISE_BURST; noise <= NOISE_RECORDED; noise++) {
        RateRig rig = { 200, 1, { 0.05 }, .noise = noise };
        RateScore score = simulate_rates(&rig, 6, 7);
        assert_in_range(score.any_wrong, 0, 1);
        assert_int_equal(score.blamed_builds, 0);
        rig = (RateRig){ 200, 2, { 0.05, 0.6 }, .noise = noise };
        assert_in_range(simulate_rates(&rig, 6, 7).all_found, 5, 6);
    }
}

static void a_busy_machine_hides_no_change_of_rate(void **unused G_GNUC_UNUSED)
{
    RateRig rig = { 1000, 3, { 0.05, 0.3, 0.05 }, .noise = NOISE_RECORDED };
    RateScore score = simulate_rates(&rig, 100, 7);
    assert_in_range(score.all_found, 92, 100);
    /* The 5% allowed, and what chance adds to it in so few searches. */
    assert_in_range(score.missed_silently, 0, 8);
}

static void bursts_are_not_taken_for_stale_builds(void **unused G_GNUC_UNUSED)
{
    RateRig rig = { 1000, 3, { 0.05, 0.3, 0.05 }, .noise = NOISE_BURST };
    RateScore score = simulate_rates(&rig, 20, 7);
    assert_in_range(score.dropped_builds, 0, 2);
    assert_int_equal(score.blamed_builds, 0);
}

static void stale_builds_do_not_move_a_change_of_rate(void **unused G_GNUC_UNUSED)
{
    RateRig rig = { 200, 2, { 0.05, 0.6 }, .rebuilds_every = 64 };
    RateScore score = simulate_rates(&rig, 10, 7);
    assert_in_range(score.blamed_builds, 5, score.dropped_builds);
    assert_in_range(score.all_found, 9, 10);
    assert_in_range(score.dropped_builds, 5, 10);
}

static void stored_results_reveal_a_brief_change(void **unused G_GNUC_UNUSED)
{
    RateRig rig = { 1000, 3, { 0, 0.8, 0 }, .undone_after = 12 };
    assert_in_range(simulate_rates(&rig, 10, 7).all_found, 0, 5);
    rig.stored_runs = 1;
    assert_in_range(simulate_rates(&rig, 10, 7).all_found, 9, 10);
}

static void wrong_stored_results_hide_and_fake_nothing(void **unused G_GNUC_UNUSED)
{
    for (StoredFault fault = STORED_STALE; fault <= STORED_OUTAGE; fault++) {
        RateRig rig = { 400, 4, { 0, 0.3, 0.8, 0.3 }, .stored_runs = 20, .stored_fault = fault };
        RateScore score = simulate_rates(&rig, 10, 7);
        assert_in_range(score.all_found, 9, 10);
        assert_int_equal(score.any_false, 0);
    }
}

static void stored_results_widen_no_gap(void **unused G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (int round = 0; round < 200; round++) {
        size_t count = g_rand_int_range(random, 2, 200);
        size_t n_even = g_rand_int_range(random, 2, (gint32)count + 1);
        g_autofree Counts *stored = g_new0(Counts, count);
        bool fails = false;
        for (size_t i = 0; i < count; i++) {
            fails ^= g_rand_double(random) < 0.05;
            uint32_t runs = g_rand_int_range(random, 0, 3) * 5;
            stored[i] = (Counts){ .failed = fails * runs, .passed = !fails * runs };
        }
        g_autoptr(GArray) probes =
            rate_probes_new(&(RateQuestion){ count, 1, 0.05, 0.2, true }, stored, n_even);
        const size_t *commits = (size_t *)probes->data;
        assert_int_equal(commits[0], 0);
        assert_int_equal(commits[probes->len - 1], count - 1);
        for (size_t i = 1; i < probes->len; i++)
            assert_in_range(commits[i] - commits[i - 1], 1, (count + n_even - 3) / (n_even - 1));
    }
}

static void untestable_commits_leave_a_change_unlocated(void **unused G_GNUC_UNUSED)
{
    g_autoptr(RateEvidence) evidence = rate_evidence_new(&(RateQuestion){ 4, 1, 0.05, 0.2, true });
    for (int i = 0; i < 30; i++) {
        rate_evidence_add(evidence, &(SearchRun){ .point = 0, .reading = READING_PASS }, false);
        rate_evidence_add(evidence, &(SearchRun){ .point = 3, .reading = READING_FAIL }, false);
    }
    rate_evidence_add(evidence, &(SearchRun){ .point = 1, .reading = READING_UNTESTABLE }, true);
    rate_evidence_add(evidence, &(SearchRun){ .point = 2, .reading = READING_UNTESTABLE }, true);
    g_autoptr(RateFindings) findings = rate_evidence_weigh(evidence);
    assert_int_equal(findings->doubts->len, 0);
    assert_int_equal(findings->changes->len, 1);
    const RateChange *change = &g_array_index(findings->changes, RateChange, 0);
    assert_false(change->located);
    /* Two tables out of "60 choose 30". */
    assert_float_equal(change->p * 118264581564861424.0, 2, 1e-6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(three_close_changes_take_14_builds),
        cmocka_unit_test(every_lasting_change_is_bracketed),
        cmocka_unit_test(samples_catch_a_change_that_was_undone),
        cmocka_unit_test(a_dropped_visit_is_proposed_again),
        cmocka_unit_test(only_a_merge_that_changed_the_output_is_entered),
        cmocka_unit_test(the_trunk_reaches_an_old_end_on_a_branch),
        cmocka_unit_test(every_change_of_rate_is_named),
        cmocka_unit_test(a_bad_board_fakes_no_change_of_rate),
        cmocka_unit_test(an_unsteady_rig_fakes_no_change_of_rate),
        cmocka_unit_test(a_busy_machine_hides_no_change_of_rate),
        cmocka_unit_test(bursts_are_not_taken_for_stale_builds),
        cmocka_unit_test(stale_builds_do_not_move_a_change_of_rate),
        cmocka_unit_test(stored_results_reveal_a_brief_change),
        cmocka_unit_test(wrong_stored_results_hide_and_fake_nothing),
        cmocka_unit_test(stored_results_widen_no_gap),
        cmocka_unit_test(untestable_commits_leave_a_change_unlocated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
