#include "stats/history/bad_runs.h"
#include "stats/history/level_cuts.h"
#include "stats/history/rate_cuts.h"
#include "tests/support/history_rig.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static size_t load_text(size_t index G_GNUC_UNUSED, Counts *points, void *text)
{
    for (size_t i = 0; i < strlen(text); i++)
        points[i] = (Counts){ ((char *)text)[i] == 'x', ((char *)text)[i] != 'x' };
    return strlen(text);
}

static GArray *cuts_of(const char *text, double alpha)
{
    RateSuite suite = { 1, strlen(text), load_text, (void *)text };
    g_autoptr(RateCuts) found = rate_cuts_find(&suite, alpha, 0.95);
    return g_array_ref(found->cuts->pdata[0]);
}

static void a_break_and_its_repair_are_both_found(void **state G_GNUC_UNUSED)
{
    g_autofree char *text = g_strnfill(1000, '.');
    memset(text + 600, 'x', 6);
    g_autoptr(GArray) cuts = cuts_of(text, 0.01);
    assert_int_equal(cuts->len, 2);
    assert_int_equal(g_array_index(cuts, SeriesCut, 0).at, 600);
    assert_int_equal(g_array_index(cuts, SeriesCut, 1).at, 606);
}

static void short_and_even_series_have_no_change(void **state G_GNUC_UNUSED)
{
    static const char *const texts[] = { "", "x", ".x", "xxxxxx", "......", ".x.x.x.x.x.x" };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(GArray) cuts = cuts_of(texts[i], 0.05);
        assert_int_equal(cuts->len, 0);
    }
}

static void every_order_of_few_failures_keeps_to_alpha(void **state G_GNUC_UNUSED)
{
    size_t orders = 0, flagged = 0;
    for (unsigned bits = 0; bits < 1 << 16; bits++) {
        char text[17] = "";
        if (__builtin_popcount(bits) != 5)
            continue;
        for (size_t i = 0; i < 16; i++)
            text[i] = bits >> i & 1 ? 'x' : '.';
        g_autoptr(GArray) cuts = cuts_of(text, 0.05);
        orders++;
        flagged += cuts->len > 0;
    }
    assert_in_range(flagged, orders / 100, orders / 20);
}

static void rates_meet_their_targets(void **state G_GNUC_UNUSED)
{
    HistoryScore faint =
        history_rig_rates((RateScene){ 1, 1000, 500, 0, 0.02, .alpha = 0.01 }, 200, 1);
    HistoryScore triple =
        history_rig_rates((RateScene){ 1, 1000, 500, 0.05, 0.15, .alpha = 0.01 }, 200, 1);
    assert_true(faint.noticed >= 0.4 && faint.held >= 0.95);
    assert_true(triple.noticed >= 0.9 && triple.held >= 0.95);
    for (HistoryBursts bursts = BURSTS_NONE; bursts <= BURSTS_OF_SUITE; bursts++)
        assert_true(
            history_rig_rates((RateScene){ 50, 300, 0, 0.05, 0.05, 0.05, .bursts = bursts }, 100, 1)
                .noticed <= 0.08);
}

static void a_lone_case_with_bursts_seldom_changes(void **state G_GNUC_UNUSED)
{
    static const size_t lengths[] = { 30, 90, 1000 };
    for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) {
        RateScene scene = { 1, lengths[i], 0, 0.05, 0.05, 0.05, .bursts = BURSTS_OF_CASES };
        assert_true(history_rig_rates(scene, 600, 1).noticed <= 0.05);
    }
}

static void a_rise_that_may_be_a_burst_is_still_told(void **state G_GNUC_UNUSED)
{
    HistoryScore score = history_rig_rates((RateScene){ 1, 90, 60, 0, 0.3, .alpha = 0.05 }, 300, 1);
    assert_true(score.noticed >= 0.7 && score.noticed + score.doubted >= 0.97);
}

static void a_streak_is_a_break_unless_the_case_is_given_to_streaks(void **state G_GNUC_UNUSED)
{
    g_autofree char *text = g_strnfill(400, '.');
    memset(text + 300, 'x', 6);
    text[50] = text[120] = text[200] = 'x';
    g_autoptr(GArray) of_lone_failures = cuts_of(text, 0.05);
    assert_int_equal(of_lone_failures->len, 2);
    text[51] = text[121] = text[201] = 'x';
    g_autoptr(GArray) of_streaks = cuts_of(text, 0.05);
    assert_int_equal(of_streaks->len, 0);
}

static void a_rise_that_stands_keeps_its_end(void **state G_GNUC_UNUSED)
{
    g_autofree char *text = g_strnfill(140, '.');
    for (size_t i = 80; i < 130; i++)
        text[i] = i % 3 ? 'x' : '.';
    g_autoptr(GArray) cuts = cuts_of(text, 0.05);
    assert_int_equal(cuts->len, 2);
}

static void levels_meet_their_targets(void **state G_GNUC_UNUSED)
{
    assert_true(history_rig_levels((LevelScene){ .outliers = 0.02 }, 300, 1).noticed <= 0.01);
    assert_true(history_rig_levels((LevelScene){ .correlation = 0.5 }, 300, 1).noticed <= 0.05);
    assert_true(history_rig_levels((LevelScene){ .step = 1 }, 300, 1).near >= 0.9);
}

static void exact_sizes_show_every_step(void **state G_GNUC_UNUSED)
{
    double sizes[60];
    for (size_t i = 0; i < 60; i++)
        sizes[i] = 1e9 + (i >= 20) + 4096 * (i >= 57);
    g_autoptr(GArray) cuts = level_cuts_find(sizes, 60, 0.05, 0.95);
    assert_int_equal(cuts->len, 2);
    assert_int_equal(g_array_index(cuts, SeriesCut, 0).earliest, 20);
    assert_int_equal(g_array_index(cuts, SeriesCut, 1).latest, 57);
}

static void a_bad_night_is_not_a_lasting_rise(void **state G_GNUC_UNUSED)
{
    SuiteRun runs[60];
    for (size_t i = 0; i < 60; i++)
        runs[i] = (SuiteRun){ .cases = 200, .failed = i == 10 || i >= 40 ? 50 : 2 };
    bad_runs_find(runs, 60);
    for (size_t i = 0; i < 60; i++)
        assert_int_equal(runs[i].is_bad, i == 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_break_and_its_repair_are_both_found),
        cmocka_unit_test(short_and_even_series_have_no_change),
        cmocka_unit_test(every_order_of_few_failures_keeps_to_alpha),
        cmocka_unit_test(rates_meet_their_targets),
        cmocka_unit_test(a_lone_case_with_bursts_seldom_changes),
        cmocka_unit_test(a_rise_that_may_be_a_burst_is_still_told),
        cmocka_unit_test(a_streak_is_a_break_unless_the_case_is_given_to_streaks),
        cmocka_unit_test(a_rise_that_stands_keeps_its_end),
        cmocka_unit_test(levels_meet_their_targets),
        cmocka_unit_test(exact_sizes_show_every_step),
        cmocka_unit_test(a_bad_night_is_not_a_lasting_rise),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
