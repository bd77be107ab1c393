#include "reports/count/fix_test.h"

#include "reports/count/comparison.h"
#include "stats/fisher.h"

#include <inttypes.h>

/* What fails at more than this part of its old rate is not fixed. */
static const double FIXED_SHARE = 0.5;

/* With fewer failures in the baseline, a run of the usual length cannot be significantly better. */
enum { FEWEST_TO_SHOW = 3 };

bool fix_is_possible(const Sample *baseline, char **cases)
{
    g_autoptr(Pairing) pairing = pairing_new(
        baseline, baseline, &(PairingOptions){ .only_cases = cases, .with_steps = true });
    for (size_t i = 0; i < pairing->pairs->len; i++)
        if (pair_counts(pairing->pairs->pdata[i], SIDE_OLD).failed)
            return true;
    return false;
}

char *fix_out_of_reach(const Sample *baseline, char **cases, uint64_t iterations, double level)
{
    g_autoptr(Pairing) pairing = pairing_new(
        baseline, baseline, &(PairingOptions){ .only_cases = cases, .with_steps = true });
    for (size_t i = 0; i < pairing->pairs->len; i++) {
        const Pair *pair = pairing->pairs->pdata[i];
        Counts was = pair_counts(pair, SIDE_OLD);
        /* A case may run several times in an iteration. */
        Counts best = { 0, iterations * MAX(1, counts_total(was) / MAX(1, baseline->iterations)) };
        if (was.failed && fisher_greater(best, was) > level)
            return g_strdup_printf("'%s' failed only %" PRIu64 "/%" PRIu64 " times in the baseline",
                                   pair->name, was.failed, counts_total(was));
    }
    return NULL;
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

/* The first that any case has decides. */
typedef enum {
    FIXING_LOST,
    FIXING_FAILING,
    FIXING_UNCLEAR,
    FIXING_RARE,
    FIXING_FIXED,
    FIXING_STATES
} FixState;

static FixState state_of(const ComparedCase *item, double level)
{
    const Pair *pair = item->pair;
    if (!counts_total(pair_counts(pair, RUN)))
        return FIXING_LOST;
    if (item->change == CHANGE_REGRESSION)
        return FIXING_FIXED;
    if (!pair_counts(pair, RUN).failed && pair_counts(pair, BASELINE).failed < FEWEST_TO_SHOW)
        return FIXING_RARE;
    return still_fails(pair, level) ? FIXING_FAILING : FIXING_UNCLEAR;
}

/* It says less than one of its cases does. */
static bool is_whole_step(const Pair *pair)
{
    const PairSource *source = pair->sources->data;
    return source->name == source->step;
}

static char *conclude(const Pair *const *examples, FixState state)
{
    static const char *const findings[FIXING_STATES] = {
        "A case that no longer runs is not fixed", "It is not fixed",
        "No fix shows, and none is ruled out", "Too few failures to show a fix", "The fix shows"
    };
    if (state == FIXING_STATES)
        return g_strdup("Nothing that was asked about failed in the baseline, so no fix can show.");
    g_autofree char *text = describe(findings[state], examples[state]);
    if (state < FIXING_FIXED && examples[FIXING_FIXED])
        return g_strdup_printf("%s '%s' does fail less often; --case asks about some cases alone.",
                               text, examples[FIXING_FIXED]->name);
    return g_steal_pointer(&text);
}

FixFinding fix_test(const Sample *baseline, const Sample *run, char **cases, double level,
                    char **sentence)
{
    /* Every case must show it, so their number needs no correction. */
    CompareOptions options = { .alpha = level,
                               .correction = CORRECTION_NONE,
                               .one_sided = true,
                               .pairing = { .only_cases = cases, .with_steps = true } };
    g_autoptr(Comparison) swapped = comparison_new(run, baseline, &options, NULL);
    const Pair *examples[FIXING_STATES] = { 0 };
    for (size_t i = 0; i < swapped->n_cases; i++) {
        const ComparedCase *item = &swapped->cases[i];
        const Pair **example = &examples[state_of(item, level)];
        if (pair_counts(item->pair, BASELINE).failed && (!*example || is_whole_step(*example)))
            *example = item->pair;
    }
    FixState state = 0;
    while (state < FIXING_STATES && !examples[state])
        state++;
    if (sentence)
        *sentence = conclude(examples, state);
    return state == FIXING_FIXED     ? FIX_SHOWN
           : state == FIXING_FAILING ? FIX_REFUTED
                                     : FIX_UNDECIDED;
}
