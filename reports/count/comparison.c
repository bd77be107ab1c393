#include "reports/count/comparison.h"

#include "src/base/error.h"
#include "stats/correction.h"
#include "stats/fisher.h"
#include "stats/outlier.h"
#include "stats/power.h"
#include "stats/unconditional.h"

#include <inttypes.h>
#include <math.h>

const char *const change_names[CHANGE_COUNT] = { "regression",      "broken",   "improvement",
                                                 "not-significant", "only-new", "only-old",
                                                 "untested" };

static bool has_both_sides(Stratum table)
{
    return counts_total(table.old) && counts_total(table.new);
}

static bool test_unconditionally(const Comparison *comparison, const Pair *pair,
                                 Hypothesis *hypothesis, GError **error)
{
    Stratum table = pair->strata[0];
    if (comparison->pairing->boards->len > 1)
        return fail(error, "only Fisher's test can compare board by board; use it, or add "
                           "--pool-boards");
    if (MAX(counts_total(table.old), counts_total(table.new)) > UNCONDITIONAL_MAX_RUNS)
        return fail(error,
                    "Boschloo's and Barnard's tests take at most %d runs a side; at that "
                    "size Fisher's is as powerful",
                    UNCONDITIONAL_MAX_RUNS);
    bool boschloo = comparison->options.test == TEST_BOSCHLOO;
    hypothesis->p = (boschloo ? boschloo_two_sided : barnard_two_sided)(table.old, table.new);
    hypothesis->least = unconditional_least(table.old, table.new);
    return true;
}

static bool test_pair(const Comparison *comparison, const Pair *pair, Hypothesis *hypothesis,
                      GError **error)
{
    size_t boards = comparison->pairing->boards->len;
    if (comparison->options.one_sided) {
        hypothesis->p = stratified_greater(pair->strata, boards);
        hypothesis->least = stratified_greater_least(pair->strata, boards);
    } else if (comparison->options.test == TEST_FISHER) {
        hypothesis->p = stratified_two_sided(pair->strata, boards);
        hypothesis->least = stratified_two_sided_least(pair->strata, boards);
    } else if (!test_unconditionally(comparison, pair, hypothesis, error)) {
        return false;
    }
    hypothesis->adjusted = hypothesis->p;
    return true;
}

static Change classify(const Comparison *comparison, const ComparedCase *item)
{
    const Pair *pair = item->pair;
    if (pair->counts[SIDE_OLD][OUTCOME_PASSED] && pair->counts[SIDE_NEW][OUTCOME_ERROR] &&
        !counts_total(pair_counts(pair, SIDE_NEW)))
        return CHANGE_BROKEN;
    /* A p-value that equals alpha may have been rounded up. */
    if (item->p_adjusted <= comparison->options.alpha * (1 + 1e-12))
        return item->delta > 0 ? CHANGE_REGRESSION : CHANGE_IMPROVEMENT;
    for (size_t i = 0; i < comparison->pairing->boards->len; i++)
        if (has_both_sides(pair->strata[i]))
            return CHANGE_NOT_SIGNIFICANT;
    return CHANGE_UNTESTED;
}

static void conclude(Comparison *comparison, ComparedCase *item, const Hypothesis *hypothesis)
{
    item->p = hypothesis->p;
    item->p_adjusted = hypothesis->adjusted;
    item->delta = stratified_difference(item->pair->strata, comparison->pairing->boards->len,
                                        1 - comparison->options.alpha, &item->delta_interval);
    item->change = classify(comparison, item);
    comparison->changes[item->change]++;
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

Comparison *comparison_new(const Sample *old, const Sample *new, const CompareOptions *options,
                           GError **error)
{
    Pairing *pairing = pairing_new(old, new, &options->pairing);
    g_autoptr(Comparison) comparison = g_new(Comparison, 1);
    *comparison = (Comparison){ .sides = { old, new },
                                .options = *options,
                                .pairing = pairing,
                                .cases = g_new(ComparedCase, pairing->pairs->len + 1) };
    g_autofree Hypothesis *hypotheses = g_new(Hypothesis, pairing->pairs->len + 1);
    size_t count = 0;
    for (size_t i = 0; i < pairing->pairs->len; i++) {
        const Pair *pair = pairing->pairs->pdata[i];
        if (!pair->present[SIDE_OLD] || !pair->present[SIDE_NEW])
            continue;
        comparison->cases[count].pair = pair;
        if (!test_pair(comparison, pair, &hypotheses[count++], error))
            return NULL;
    }
    comparison->n_shared = comparison->n_cases = count;
    comparison->options.non_significant |= count == 1;
    if (options->correction == CORRECTION_HOLM)
        correct_holm(hypotheses, count);
    else if (options->correction == CORRECTION_FDR)
        correct_fdr(hypotheses, count, options->alpha);
    for (size_t i = 0; i < count; i++)
        conclude(comparison, &comparison->cases[i], &hypotheses[i]);
    list_one_sided(comparison, SIDE_OLD, CHANGE_ONLY_OLD);
    list_one_sided(comparison, SIDE_NEW, CHANGE_ONLY_NEW);
    return g_steal_pointer(&comparison);
}

void comparison_free(Comparison *comparison)
{
    if (!comparison)
        return;
    pairing_free(comparison->pairing);
    g_free(comparison->cases);
    g_free(comparison);
}

Verdict comparison_verdict(const Comparison *comparison)
{
    const size_t *changes = comparison->changes;
    if (changes[CHANGE_REGRESSION] || changes[CHANGE_BROKEN])
        return VERDICT_BAD;
    return changes[CHANGE_UNTESTED] < comparison->n_shared ? VERDICT_GOOD : VERDICT_UNTESTABLE;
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

/* Whether not even a change from never failing to always failing could have been shown. */
static bool has_too_few_runs(const Comparison *comparison)
{
    if (comparison->options.one_sided || comparison->options.test != TEST_FISHER)
        return false;
    for (size_t i = 0; i < comparison->n_shared; i++) {
        const Pair *pair = comparison->cases[i].pair;
        Counts never = { .passed = counts_total(pair_counts(pair, SIDE_OLD)) };
        Counts always = { .failed = counts_total(pair_counts(pair, SIDE_NEW)) };
        if (fisher_two_sided(never, always) <= comparison->options.alpha * (1 + 1e-9))
            return false;
    }
    return comparison->changes[CHANGE_NOT_SIGNIFICANT] > 0;
}

char **comparison_notes(const Comparison *comparison)
{
    const Sample *old = comparison->sides[SIDE_OLD], *new = comparison->sides[SIDE_NEW];
    g_autoptr(GStrvBuilder) notes = g_strv_builder_new();
    for (Side side = 0; side < SIDE_COUNT; side++)
        for (size_t i = 0; i < comparison->sides[side]->notes->len; i++)
            g_strv_builder_add(notes, comparison->sides[side]->notes->pdata[i]);
    g_autofree char *twice = g_strdup_printf(
        "%" PRIu64 " iterations were given twice. Each counts once, on the side that had it first.",
        old->duplicates + new->duplicates);
    if (old->duplicates + new->duplicates)
        g_strv_builder_add(notes, twice);
    if (comparison->pairing->boards->len == 1 && MAX(old->boards->len, new->boards->len) > 1)
        g_strv_builder_add(
            notes, "The boards are pooled, so a difference between boards can pass for a change.");
    if (has_too_few_runs(comparison))
        g_strv_builder_add(notes, "With so few runs, no outcome could have been significant; "
                                  "`bisector plan` tells how many it takes.");
    return g_strv_builder_end(notes);
}
