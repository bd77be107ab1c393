#include "stats/search/provoking.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { SEEDS = 20, MOST_RUNS = 100000 };
static const Knob knobs[] = { { 3, 1 }, { 1, 0 }, { 2, 0 } };

/* The chance that a run fails; it may change the run's time too. */
typedef double (*Race)(const Arm *arm, size_t end, double *seconds);

static int level_of(const Arm *arm, size_t knob)
{
    for (size_t i = 0; i < arm->n_parts; i++)
        if (arm->parts[i].knob == knob)
            return (int)arm->parts[i].level;
    return -1;
}

static Provoking *search_in(Race race, size_t n_ends, unsigned seed)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
    Provoking *search = provoking_new(knobs, G_N_ELEMENTS(knobs), n_ends);
    ProvokingRun run = { 0 };
    for (size_t runs = 0; (run = provoking_next(search, run.end, false)).arm; runs++) {
        assert_true(runs < MOST_RUNS);
        double seconds = 1;
        bool fails = g_rand_double(chance) < race(run.arm, run.end, &seconds);
        Yield *yield = run.is_fresh ? &run.arm->fresh : &run.arm->trial[run.end];
        *yield = (Yield){ counts_add(yield->counts, (Counts){ fails, !fails }),
                          yield->seconds + seconds };
    }
    return search;
}

/* How often the winner has those levels of the first two knobs. */
static unsigned wins(Race race, size_t n_ends, int first, int second)
{
    unsigned count = 0;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_autoptr(Provoking) search = search_in(race, n_ends, seed);
        const Arm *winner = provoking_winner(search);
        count += winner && level_of(winner, 0) == first && level_of(winner, 1) == second;
    }
    return count;
}

static double strongest_is_slow(const Arm *arm, G_GNUC_UNUSED size_t end, double *seconds)
{
    *seconds = level_of(arm, 0) == 2 ? 20 : level_of(arm, 1) == 0 ? 5 : 1;
    return (double[]){ 0.001, 0.01, 0.2, 0.6 }[level_of(arm, 0) + 1];
}

static void it_goes_by_failures_per_second(G_GNUC_UNUSED void **state)
{
    assert_true(wins(strongest_is_slow, 1, 1, -1) >= SEEDS - 1);
}

static double needs_two(const Arm *arm, G_GNUC_UNUSED size_t end, G_GNUC_UNUSED double *seconds)
{
    return level_of(arm, 0) == 1 && level_of(arm, 1) == 0 ? 0.3 : 0;
}

static void it_finds_a_pair_of_which_neither_works_alone(G_GNUC_UNUSED void **state)
{
    assert_int_equal(wins(needs_two, 1, 1, 0), SEEDS);
}

static double one_fails_at_both(const Arm *arm, size_t end, G_GNUC_UNUSED double *seconds)
{
    return level_of(arm, 1) == 0 ? 0.8 : level_of(arm, 0) == 0 && end ? 0.2 : 0;
}

static void failing_alike_at_both_ends_is_no_use(G_GNUC_UNUSED void **state)
{
    assert_true(wins(one_fails_at_both, 2, 0, -1) >= SEEDS - 1);
}

static void choosing_costs_about_what_the_search_will(G_GNUC_UNUSED void **state)
{
    double seconds = 0;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_autoptr(Provoking) search = search_in(one_fails_at_both, 2, seed);
        for (size_t i = 0; i < search->arms->len; i++)
            seconds += arm_total(search->arms->pdata[i]).seconds;
    }
    assert_true(seconds / SEEDS < 500);
}

static void a_lead_is_followed_when_time_runs_out(G_GNUC_UNUSED void **state)
{
    g_autoptr(Provoking) search = provoking_new(knobs, G_N_ELEMENTS(knobs), 2);
    Arm *alike = search->arms->pdata[1], *lead = search->arms->pdata[2];
    alike->trial[0] = alike->trial[1] = (Yield){ { 9, 11 }, 1 };
    lead->trial[0] = (Yield){ { 0, 24 }, 1 };
    lead->trial[1] = (Yield){ { 2, 28 }, 1 };
    assert_null(provoking_winner(search));
    lead->trial[1].counts = (Counts){ 7, 23 };
    assert_ptr_equal(provoking_winner(search), lead);
}

static double indifferent(G_GNUC_UNUSED const Arm *arm, G_GNUC_UNUSED size_t end,
                          G_GNUC_UNUSED double *seconds)
{
    return 0.05;
}

static void luck_in_choosing_is_not_taken_for_a_gain(G_GNUC_UNUSED void **state)
{
    unsigned found = 0;
    for (unsigned seed = 0; seed < 5 * SEEDS; seed++) {
        g_autoptr(Provoking) search = search_in(indifferent, 1, seed);
        found += provoking_winner(search) != NULL;
    }
    assert_true(found <= 5);
}

static double never(G_GNUC_UNUSED const Arm *arm, G_GNUC_UNUSED size_t end,
                    G_GNUC_UNUSED double *seconds)
{
    return 0;
}

static void it_stops_when_nothing_fails(G_GNUC_UNUSED void **state)
{
    for (size_t n_ends = 1; n_ends <= 2; n_ends++) {
        g_autoptr(Provoking) search = search_in(never, n_ends, 1);
        assert_null(provoking_winner(search));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_goes_by_failures_per_second),
        cmocka_unit_test(it_finds_a_pair_of_which_neither_works_alone),
        cmocka_unit_test(failing_alike_at_both_ends_is_no_use),
        cmocka_unit_test(choosing_costs_about_what_the_search_will),
        cmocka_unit_test(a_lead_is_followed_when_time_runs_out),
        cmocka_unit_test(luck_in_choosing_is_not_taken_for_a_gain),
        cmocka_unit_test(it_stops_when_nothing_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
