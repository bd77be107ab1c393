#include "reports/count/comparison.h"

#include "src/base/error.h"
#include "stats/unconditional.h"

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

static Change classify(const Comparison *comparison, const Finding *finding)
{
    const Pair *pair = finding->pair;
    if (pair->counts[SIDE_OLD][OUTCOME_PASSED] && pair->counts[SIDE_NEW][OUTCOME_ERROR] &&
        !counts_total(pair_counts(pair, SIDE_NEW)))
        return CHANGE_BROKEN;
    /* A p-value that equals alpha may have been rounded up. */
    if (finding->p_adjusted <= comparison->options.alpha * (1 + 1e-12))
        return finding->delta > 0 ? CHANGE_REGRESSION : CHANGE_IMPROVEMENT;
    for (size_t i = 0; i < comparison->pairing->boards->len; i++)
        if (has_both_sides(pair->strata[i]))
            return CHANGE_NOT_SIGNIFICANT;
    return CHANGE_UNTESTED;
}

static void conclude(Comparison *comparison, Finding *finding, const Hypothesis *hypothesis)
{
    finding->p = hypothesis->p;
    finding->p_adjusted = hypothesis->adjusted;
    finding->delta = stratified_difference(finding->pair->strata, comparison->pairing->boards->len,
                                           1 - comparison->options.alpha, &finding->delta_interval);
    finding->change = classify(comparison, finding);
    comparison->changes[finding->change]++;
}

Comparison *comparison_new(const Sample *old, const Sample *new, const CompareOptions *options,
                           GError **error)
{
    g_autoptr(Comparison) comparison = g_new(Comparison, 1);
    *comparison = (Comparison){ .sides = { old, new },
                                .options = *options,
                                .pairing = pairing_new(old, new, &options->pairing),
                                .findings = g_array_new(false, false, sizeof(Finding)) };
    const GPtrArray *pairs = comparison->pairing->pairs;
    g_autofree Hypothesis *hypotheses = g_new(Hypothesis, pairs->len + 1);
    size_t count = 0;
    for (size_t i = 0; i < pairs->len; i++) {
        Finding finding = { .pair = pairs->pdata[i] };
        if (!finding.pair->present[SIDE_OLD] || !finding.pair->present[SIDE_NEW])
            continue;
        if (!test_pair(comparison, finding.pair, &hypotheses[count++], error))
            return NULL;
        g_array_append_val(comparison->findings, finding);
    }
    comparison->options.non_significant |= count == 1;
    if (options->correction == CORRECTION_HOLM)
        correct_holm(hypotheses, count);
    else if (options->correction == CORRECTION_FDR)
        correct_fdr(hypotheses, count, options->alpha);
    for (size_t i = 0; i < count; i++)
        conclude(comparison, &g_array_index(comparison->findings, Finding, i), &hypotheses[i]);
    return g_steal_pointer(&comparison);
}

void comparison_free(Comparison *comparison)
{
    if (!comparison)
        return;
    pairing_free(comparison->pairing);
    g_array_unref(comparison->findings);
    g_free(comparison);
}

Verdict comparison_verdict(const Comparison *comparison)
{
    const size_t *changes = comparison->changes;
    if (changes[CHANGE_REGRESSION] || changes[CHANGE_BROKEN])
        return VERDICT_BAD;
    return changes[CHANGE_UNTESTED] < comparison->findings->len ? VERDICT_GOOD : VERDICT_UNTESTABLE;
}
