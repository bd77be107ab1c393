#include "reports/count/fix_test.h"

#include "reports/count/comparison.h"

#include <inttypes.h>

/* What fails at more than this part of its old rate is not fixed. */
static const double FIXED_SHARE = 0.5;

bool fix_is_possible(const Sample *baseline)
{
    g_autoptr(Pairing) pairing =
        pairing_new(baseline, baseline, &(PairingOptions){ .with_steps = true });
    for (size_t i = 0; i < pairing->pairs->len; i++)
        if (pair_counts(pairing->pairs->pdata[i], SIDE_OLD).failed)
            return true;
    return false;
}

/* The sides are swapped, so that the one-sided test for a rise finds a fall. */
static const Side RUN = SIDE_OLD, BASELINE = SIDE_NEW;

static bool still_fails(const Pair *pair, double level)
{
    return rate_interval(pair_counts(pair, RUN), 1 - 2 * level).low >
           FIXED_SHARE * counts_rate(pair_counts(pair, BASELINE));
}

static char *describe(const char *finding, const Pair *pair)
{
    Counts was = pair_counts(pair, BASELINE), now = pair_counts(pair, RUN);
    return g_strdup_printf(
        "%s: '%s' failed %" PRIu64 "/%" PRIu64 " times, and now %" PRIu64 "/%" PRIu64 ".", finding,
        pair->name, was.failed, counts_total(was), now.failed, counts_total(now));
}

FixFinding fix_test(const Sample *baseline, const Sample *run, double level, char **sentence)
{
    CompareOptions options = { .alpha = level, .one_sided = true, .pairing.with_steps = true };
    g_autoptr(Comparison) swapped = comparison_new(run, baseline, &options, NULL);
    const Pair *fixed = NULL, *lost = NULL, *unclear = NULL, *failing = NULL;
    for (size_t i = 0; i < swapped->n_cases; i++) {
        const Pair *pair = swapped->cases[i].pair;
        if (!pair_counts(pair, BASELINE).failed)
            continue;
        if (!counts_total(pair_counts(pair, RUN)))
            lost = pair;
        else if (swapped->cases[i].change == CHANGE_REGRESSION)
            fixed = fixed ? fixed : pair;
        else if (still_fails(pair, level))
            failing = pair;
        else
            unclear = pair;
    }
    if (sentence)
        *sentence = lost      ? describe("A case that no longer runs is not fixed", lost)
                    : fixed   ? describe("The fix shows", fixed)
                    : unclear ? describe("No fix shows, and none is ruled out", unclear)
                    : failing ? describe("It is not fixed", failing)
                              : g_strdup("Nothing failed in the baseline, so no fix can show.");
    if (lost || (!fixed && (unclear || !failing)))
        return FIX_UNDECIDED;
    return fixed ? FIX_SHOWN : FIX_REFUTED;
}
