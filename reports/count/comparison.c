#include "reports/count/comparison.h"

#include "reports/count/blindness.h"
#include "reports/count/metric_comparison.h"
#include "reports/count/pair_test.h"
#include "stats/correction.h"
#include "stats/fisher.h"
#include "stats/outlier.h"
#include "stats/power.h"

#include <inttypes.h>
#include <math.h>

const char *const change_names[CHANGE_COUNT] = { "regression",      "broken",       "improvement",
                                                 "not-significant", "only-new",     "only-old",
                                                 "untested",        "less-testable" };

static bool has_both_sides(Stratum table)
{
    return counts_total(table.old) && counts_total(table.new);
}

/* A run that passed without its background step does not count, but one that failed does. So a
 * change must also show with those passes given back to the side that fails more. */
static bool rests_on_lost_passes(const Comparison *comparison, const ComparedCase *item)
{
    Side worse = item->delta > 0 ? SIDE_NEW : SIDE_OLD;
    Counts more = pair_counts(item->pair, worse), less = pair_counts(item->pair, !worse);
    more.passed += comparison->sides[worse]->lost_passes;
    if (!comparison->sides[worse]->lost_passes ||
        item->pair->measure == MEASURE_UNTESTABLE_ITERATIONS)
        return false;
    double correction = item->p > 0 ? item->p_adjusted / item->p : 1;
    return 2 * fisher_greater(less, more) * correction > comparison->options.alpha;
}

static Change classify(const Comparison *comparison, const ComparedCase *item)
{
    const Pair *pair = item->pair;
    if (pair->counts[SIDE_OLD][OUTCOME_PASSED] && pair->counts[SIDE_NEW][OUTCOME_ERROR] &&
        !counts_total(pair_counts(pair, SIDE_NEW)))
        return CHANGE_BROKEN;
    /* A p-value that equals alpha may have been rounded up. */
    if (item->p_adjusted <= comparison->options.alpha * (1 + 1e-12))
        return item->delta <= 0                                 ? CHANGE_IMPROVEMENT
               : pair->measure == MEASURE_UNTESTABLE_ITERATIONS ? CHANGE_LESS_TESTABLE
                                                                : CHANGE_REGRESSION;
    for (size_t i = 0; i < comparison->pairing->boards->len; i++)
        if (has_both_sides(pair->strata[i]))
            return CHANGE_NOT_SIGNIFICANT;
    return CHANGE_UNTESTED;
}

static void conclude(Comparison *comparison, ComparedCase *item, const Hypothesis *hypothesis)
{
    Interval plain;
    item->p = hypothesis->p;
    item->p_adjusted = hypothesis->adjusted;
    item->delta = stratified_difference(item->pair->strata, comparison->pairing->boards->len,
                                        1 - comparison->options.alpha, &plain);
    double wider = sqrt(item->design_effect) - 1;
    item->delta_interval = (Interval){ fmax(-1, plain.low - wider * (item->delta - plain.low)),
                                       fmin(1, plain.high + wider * (plain.high - item->delta)) };
    item->change = classify(comparison, item);
    if ((item->change == CHANGE_REGRESSION || item->change == CHANGE_IMPROVEMENT) &&
        rests_on_lost_passes(comparison, item)) {
        item->change = CHANGE_NOT_SIGNIFICANT;
        comparison->skewed = comparison->sides[item->delta > 0 ? SIDE_NEW : SIDE_OLD];
    }
}

static void list_one_sided(Comparison *comparison, Side side, Change change)
{
    const GPtrArray *pairs = comparison->pairing->pairs;
    for (size_t i = 0; i < pairs->len; i++) {
        const Pair *pair = pairs->pdata[i];
        if (pair->present[!side])
            continue;
        comparison->cases[comparison->n_cases++] = (ComparedCase){ .pair = pair, .change = change };
        comparison->changes[change]++;
    }
}

/* The cases and checks that are corrected together. */
typedef struct {
    Hypothesis *hypotheses;
    const ComparedCase **items;
    size_t count;
} TestFamily;

static bool add_test(const Comparison *comparison, ComparedCase *item, TestFamily *family,
                     GError **error)
{
    if (!pair_test_is_possible(comparison, item->pair, error))
        return false;
    item->design_effect = pair_design_effect(comparison, item->pair);
    family->items[family->count] = item;
    family->hypotheses[family->count++] = pair_test(comparison, item);
    return true;
}

/* Bad iterations are often just the failures of one case, and a timeout is often an abort too. Such
 * a check is the same test again, and is not paid for twice. Gives the family's size for any other.
 */
static size_t same_test(const Comparison *comparison, const Pair *check, const TestFamily *family)
{
    size_t size = comparison->pairing->boards->len * sizeof(Stratum);
    for (size_t i = 0; check->measure != MEASURE_ERRORS && i < family->count; i++)
        if (memcmp(family->items[i]->pair->strata, check->strata, size) == 0)
            return i;
    return family->count;
}

static void correct(const CompareOptions *options, Hypothesis *hypotheses, size_t count)
{
    if (options->correction == CORRECTION_HOLM)
        correct_holm(hypotheses, count);
    else if (options->correction == CORRECTION_FDR)
        correct_fdr(hypotheses, count, options->alpha);
}

static bool test_cases(Comparison *comparison, TestFamily *family, GError **error)
{
    const GPtrArray *pairs = comparison->pairing->pairs;
    for (size_t i = 0; i < pairs->len; i++) {
        const Pair *pair = pairs->pdata[i];
        if (!pair->present[SIDE_OLD] || !pair->present[SIDE_NEW])
            continue;
        ComparedCase *item = &comparison->cases[family->count];
        item->pair = pair;
        if (!add_test(comparison, item, family, error))
            return false;
    }
    comparison->n_shared = comparison->n_cases = family->count;
    comparison->options.non_significant |= family->count == 1;
    return true;
}

/* Also corrects the whole family. */
static bool test_checks(Comparison *comparison, TestFamily *family, GError **error)
{
    const GPtrArray *pairs = comparison->pairing->checks;
    g_autofree size_t *places = g_new(size_t, pairs->len + 1);
    for (size_t i = 0; i < pairs->len; i++) {
        const Pair *pair = pairs->pdata[i];
        size_t place = same_test(comparison, pair, family);
        if (place < family->count && pair->measure == MEASURE_BAD_ITERATIONS)
            continue;
        places[comparison->n_checks] = place;
        ComparedCase *item = &comparison->checks[comparison->n_checks++];
        if (place < family->count)
            *item = *family->items[place];
        item->pair = pair;
        if (place == family->count && !add_test(comparison, item, family, error))
            return false;
    }
    correct(&comparison->options, family->hypotheses, family->count);
    for (size_t i = 0; i < comparison->n_checks; i++) {
        conclude(comparison, &comparison->checks[i], &family->hypotheses[places[i]]);
        comparison->n_worse_checks += comparison->checks[i].change == CHANGE_REGRESSION;
    }
    return true;
}

static bool ran_in_rounds(const Sample *sample)
{
    return sample->in_rounds && sample->in_rounds == sample->iterations;
}

Comparison *comparison_new(const Sample *old, const Sample *new, const CompareOptions *options,
                           GError **error)
{
    Pairing *pairing = pairing_new(old, new, &options->pairing);
    g_autoptr(Comparison) comparison = g_new(Comparison, 1);
    *comparison = (Comparison){ .sides = { old, new },
                                .options = *options,
                                .pairing = pairing,
                                .cases = g_new0(ComparedCase, pairing->pairs->len + 1),
                                .checks = g_new0(ComparedCase, pairing->checks->len + 1),
                                .is_randomised = ran_in_rounds(old) && ran_in_rounds(new) &&
                                                 options->test == TEST_FISHER };
    size_t most = pairing->pairs->len + pairing->checks->len + 1;
    g_autofree Hypothesis *hypotheses = g_new(Hypothesis, most);
    g_autofree const ComparedCase **items = g_new(const ComparedCase *, most);
    TestFamily family = { hypotheses, items, 0 };
    if (!test_cases(comparison, &family, error) || !test_checks(comparison, &family, error))
        return NULL;
    if (old->is_format_1) /* its cases were corrected among themselves */
        correct(options, hypotheses, comparison->n_shared);
    for (size_t i = 0; i < comparison->n_shared; i++) {
        conclude(comparison, &comparison->cases[i], &hypotheses[i]);
        comparison->changes[comparison->cases[i].change]++;
    }
    list_one_sided(comparison, SIDE_OLD, CHANGE_ONLY_OLD);
    list_one_sided(comparison, SIDE_NEW, CHANGE_ONLY_NEW);
    if (comparison_verdict(comparison) != VERDICT_BAD)
        blindness_find(comparison, hypotheses, family.count);
    if (options->metrics.count)
        comparison_judge_metrics(comparison);
    return g_steal_pointer(&comparison);
}

void comparison_free(Comparison *comparison)
{
    if (!comparison)
        return;
    pairing_free(comparison->pairing);
    g_free(comparison->cases);
    g_free(comparison->checks);
    g_free(comparison->metrics);
    g_free(comparison->blindness);
    g_free(comparison);
}

Verdict comparison_verdict(const Comparison *comparison)
{
    if (comparison_fails_more(comparison) || comparison->n_worse_metrics)
        return VERDICT_BAD;
    bool has_tested = comparison_has_tested(comparison) || comparison->n_metrics;
    return has_tested && !comparison->blindness ? VERDICT_GOOD : VERDICT_UNTESTABLE;
}

bool comparison_has_more_aborts(const Comparison *comparison)
{
    for (size_t i = 0; i < comparison->n_checks; i++)
        if (comparison->checks[i].change == CHANGE_REGRESSION &&
            comparison->checks[i].pair->measure == (Measure)STEP_FAULT_ABORT)
            return true;
    return false;
}

bool comparison_fix_runs(const Comparison *comparison, const ComparedCase *item, FixRuns *runs)
{
    Counts old = pair_counts(item->pair, SIDE_OLD), new = pair_counts(item->pair, SIDE_NEW);
    bool shown = item->change == CHANGE_REGRESSION || comparison->options.non_significant;
    if (!shown || item->delta <= 0 || counts_rate(new) <= counts_rate(old))
        return false;
    double alpha = comparison->options.alpha;
    *runs = (FixRuns){ runs_to_validate_fix(old, new, alpha),
                       runs_against(new, counts_rate(old), alpha, DEFAULT_POWER) };
    return true;
}

double compared_case_error_p(const ComparedCase *item)
{
    Counts old = pair_errors(item->pair, SIDE_OLD), new = pair_errors(item->pair, SIDE_NEW);
    bool is_same = old.failed == new.failed &&counts_rate(old) == counts_rate(new);
    return is_same ? NAN : fisher_two_sided(old, new);
}

GArray *comparison_boards(const Comparison *comparison)
{
    GPtrArray *names = comparison->pairing->boards;
    GArray *boards = g_array_new(false, false, sizeof(ComparedBoard));
    if (names->len == 1)
        return boards;
    g_autofree Counts *counts = g_new0(Counts, SIDE_COUNT * names->len);
    for (Side side = 0; side < SIDE_COUNT; side++)
        for (unsigned i = 0, column = 0; i < comparison->sides[side]->boards->len; i++) {
            const SampleBoard *board = comparison->sides[side]->boards->pdata[i];
            g_ptr_array_find(names, board->name, &column);
            counts[side * names->len + column] = board->iterations;
        }
    g_autofree double *p = g_new(double, names->len);
    outlier_boards(counts, SIDE_COUNT, names->len, p);
    for (size_t i = 0; i < names->len; i++) {
        ComparedBoard board = { names->pdata[i],
                                { counts[i], counts[names->len + i] },
                                p[i],
                                p[i] <= comparison->options.alpha };
        g_array_append_val(boards, board);
    }
    return boards;
}

static void note_clustering(const Comparison *comparison, GStrvBuilder *notes)
{
    const ComparedCase *worst = NULL;
    for (size_t i = 0; i < comparison_tests(comparison); i++) {
        const ComparedCase *item = comparison_test_at(comparison, i);
        if (item->design_effect > (worst ? worst->design_effect : 1))
            worst = item;
    }
    if (!worst)
        return;
    g_autofree char *note = g_strdup_printf(
        "The failures come in bursts: for '%s', %.1f runs tell as much as one independent run. %s.",
        worst->pair->name, worst->design_effect,
        comparison->is_randomised ? "The random order allows for that"
                                  : "The p-values allow for that");
    g_strv_builder_add(notes, note);
}

/* Says why a p-value is not the one that the counts suggest. */
static void note_doubt(const Comparison *comparison, GStrvBuilder *notes)
{
    const ComparedCase *first = NULL;
    for (size_t i = 0; i < comparison_tests(comparison); i++) {
        const ComparedCase *item = comparison_test_at(comparison, i);
        if (item->doubt.kind != DOUBT_NONE && (!first || item->plain_p < first->plain_p))
            first = item;
    }
    if (!first)
        return;
    const RigDoubt *doubt = &first->doubt;
    Counts rest = counts_minus(pair_counts(first->pair, doubt->side), doubt->stretch);
    g_autofree char *note =
        doubt->kind == DOUBT_BOARDS
            ? g_strdup_printf("For '%s', the boards changed in opposite directions. The p-value "
                              "counts each board once.",
                              first->pair->name)
            : g_strdup_printf("For '%s', the rate changed within the %s side: %" PRIu64 "/%" PRIu64
                              " in a stretch, %" PRIu64 "/%" PRIu64 " in the rest. The difference "
                              "must hold without that stretch.",
                              first->pair->name, side_name(doubt->side), doubt->stretch.failed,
                              counts_total(doubt->stretch), rest.failed, counts_total(rest));
    g_strv_builder_add(notes, note);
}

char **comparison_notes(const Comparison *comparison)
{
    const Sample *old = comparison->sides[SIDE_OLD], *new = comparison->sides[SIDE_NEW];
    g_autoptr(GStrvBuilder) notes = g_strv_builder_new();
    for (Side side = 0; side < SIDE_COUNT; side++)
        for (size_t i = 0; i < comparison->sides[side]->notes->len; i++)
            g_strv_builder_add(notes, comparison->sides[side]->notes->pdata[i]);
    for (Side side = 0; side < SIDE_COUNT; side++)
        if (comparison->sides[side]->shortfall &&
            g_strcmp0(comparison->sides[side]->shortfall, comparison->blindness) != 0)
            g_strv_builder_add(notes, comparison->sides[side]->shortfall);
    g_autofree char *twice = g_strdup_printf(
        "%" PRIu64 " iterations were given twice. Each counts once, on the side that had it first.",
        old->duplicates + new->duplicates);
    if (old->duplicates + new->duplicates)
        g_strv_builder_add(notes, twice);
    if (comparison->pairing->boards->len == 1 && MAX(old->boards->len, new->boards->len) > 1)
        g_strv_builder_add(
            notes, "The boards are pooled, so a difference between boards can pass for a change.");
    note_clustering(comparison, notes);
    note_doubt(comparison, notes);
    return g_strv_builder_end(notes);
}
