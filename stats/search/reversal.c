#include "stats/search/reversal.h"

#include "stats/fisher.h"
#include "stats/quantile.h"

#include <math.h>

/* The first pair has most of the allowed error, and the second most of the rest. */
static const double STAKE = 0.9;
/* The likelihood ratio for the old rate, against one that is only halfway back. */
static const double CURE_ODDS = 10;
/* The p-value at which the reverted commit is unlike those without the culprit. */
static const double UNLIKE = 0.002;
/* It gives up after about this many times the runs, and the blocks, that a cure should need. */
static const double PATIENCE = 8;
/* The most runs against the parent, for each against NEW. */
enum { CONTROL_RUNS = 2 };

/* Shares of a number's step that a revert takes back, if it cures and if it helps. */
static const double CURING_SHARE = 0.6, HELPING_SHARE = 0.25;
/* The standard errors by which a share must pass those, and the error at which runs end. */
static const double SHARE_ERRORS = 2.5, FINE_SHARE = 0.05;

struct Reversal {
    const Search *search;
    Confirmation *confirmation;
    Counts sides[2];
    ReversalLevels levels; /* in their place, unless its step is 0 */
    GArray *values[REVERSAL_POINTS];
    double alpha;
    bool build_failed; /* in the latest run of the reverted commit */
};

ConfirmedPair reversal_runs(const Reversal *reversal)
{
    return confirmation_result(reversal->confirmation, REVERSAL_REVERTED, REVERSAL_NEW);
}

/* The bisection's counts are from another time, and the rig may have changed since. So only coin
 * flips against the culprit's parent show that the reverted commit is unlike it. */
static ConfirmedPair control_runs(const Reversal *reversal)
{
    return confirmation_result(reversal->confirmation, REVERSAL_PARENT, REVERSAL_REVERTED);
}

/* Never 0 or 1. */
static double likely_rate(Counts counts)
{
    RateGuess guess = rate_guess(counts);
    return guess.failed / (guess.failed + guess.passed);
}

static double log_likelihood(Counts counts, double rate)
{
    return (double)counts.failed * log(rate) + (double)counts.passed * log1p(-rate);
}

static bool has_run_enough(const Reversal *reversal, const ConfirmedPair *pair)
{
    double gap =
        asin(sqrt(likely_rate(reversal->sides[1]))) - asin(sqrt(likely_rate(reversal->sides[0])));
    double nats = -log(reversal->alpha), nats_per_run = fmax(gap * gap / 2, 1e-3);
    double runs = (double)counts_total(counts_add(pair->counts[0], pair->counts[1]));
    return runs * nats_per_run >= PATIENCE * nats &&
           (double)pair->blocks * M_LN2 >= PATIENCE * nats;
}

double reversal_level(const Reversal *reversal, size_t point)
{
    g_autoptr(GArray) values = g_array_copy(reversal->values[point]);
    return median_in_place((double *)(void *)values->data, values->len);
}

static ReversalOutcome judge_levels(const Reversal *reversal)
{
    ReversalLevels levels = reversal->levels;
    ConfirmedPair pair = reversal_runs(reversal);
    double fewest = (double)MIN(pair.counts[0].passed, pair.counts[1].passed);
    if (fewest < (levels.noise > 0 ? 3 : 1))
        return REVERSAL_UNFINISHED;
    double share =
        (reversal_level(reversal, REVERSAL_NEW) - reversal_level(reversal, REVERSAL_REVERTED)) /
        levels.step;
    double error = levels.noise * sqrt(G_PI / fewest) / fabs(levels.step); /* of two medians */
    double margin = SHARE_ERRORS * hypot(error, G_SQRT2 * levels.layout / levels.step);
    bool is_last =
        error < FINE_SHARE && (double)pair.blocks * M_LN2 >= -PATIENCE * log(reversal->alpha);
    if (share + margin < HELPING_SHARE)
        return REVERSAL_DOES_NOT_CURE;
    if (pair.p <= reversal->alpha && share - margin > CURING_SHARE)
        return REVERSAL_CURES;
    if (pair.p <= reversal->alpha && share > margin && (is_last || share + margin < CURING_SHARE))
        return REVERSAL_HELPS;
    return is_last ? REVERSAL_UNCLEAR : REVERSAL_UNFINISHED;
}

/* A cure, until both have run. */
static LevelGuess guess_levels(const Reversal *reversal)
{
    ReversalLevels levels = reversal->levels;
    double at_new = reversal_level(reversal, REVERSAL_NEW);
    double gap = at_new - reversal_level(reversal, REVERSAL_REVERTED);
    gap = gap / levels.step > HELPING_SHARE ? gap : levels.step;
    return (LevelGuess){ (isnan(at_new) ? levels.at_new : at_new) - gap / 2, gap,
                         .noise = fmax(levels.noise, fabs(gap) / 10) };
}

static ReversalOutcome judge_runs(const Reversal *reversal, bool *needs_control)
{
    if (reversal->levels.step != 0)
        return judge_levels(reversal);
    ConfirmedPair pair = reversal_runs(reversal);
    Counts reverted = pair.counts[0], both = counts_add(reverted, pair.counts[1]);
    double before = likely_rate(reversal->sides[0]), at_new = likely_rate(pair.counts[1]);
    double change = likely_rate(reversal->sides[1]) - before, own = likely_rate(reverted);
    bool is_unlike_before =
        (own - before) * change > 0 && fisher_two_sided(reversal->sides[0], reverted) < UNLIKE;
    bool is_last = has_run_enough(reversal, &pair);
    double as_before = log_likelihood(reverted, before);
    if (pair.p <= reversal->alpha) {
        if ((at_new - own) * change <= 0)
            return REVERSAL_DOES_NOT_CURE;
        if (as_before - log_likelihood(reverted, before + change / 2) >= log(CURE_ODDS))
            return REVERSAL_CURES;
        return is_unlike_before || is_last ? REVERSAL_HELPS : REVERSAL_UNFINISHED;
    }
    /* One rate for both must fit far better than the old rate for the reverted commit. */
    double as_cured = as_before + log_likelihood(pair.counts[1], at_new);
    bool is_like_new =
        log_likelihood(both, likely_rate(both)) - as_cured >= -2 * log(reversal->alpha);
    if (is_unlike_before && is_like_new && counts_total(pair.counts[1])) {
        ConfirmedPair control = control_runs(reversal);
        double gap = likely_rate(control.counts[1]) - likely_rate(control.counts[0]);
        if (control.p <= reversal->alpha && gap * change > 0)
            return REVERSAL_DOES_NOT_CURE;
        *needs_control = counts_total(counts_add(control.counts[0], control.counts[1])) <
                             CONTROL_RUNS * counts_total(both) &&
                         !policy_is_untestable(reversal->search->policy, REVERSAL_PARENT);
    }
    return is_last ? REVERSAL_UNCLEAR : REVERSAL_UNFINISHED;
}

ReversalOutcome reversal_outcome(const Reversal *reversal)
{
    const Policy *policy = reversal->search->policy;
    ReversalOutcome outcome = judge_runs(reversal, &(bool){ false });
    if (outcome != REVERSAL_UNFINISHED)
        return outcome;
    if (policy_is_untestable(policy, REVERSAL_REVERTED))
        return reversal->build_failed ? REVERSAL_DOES_NOT_BUILD : REVERSAL_UNTESTABLE;
    return policy_is_untestable(policy, REVERSAL_NEW) ? REVERSAL_UNTESTABLE : outcome;
}

static size_t next(void *self, SearchRun *idle)
{
    Reversal *reversal = self;
    const Policy *policy = reversal->search->policy;
    size_t point = confirmation_continue(reversal->confirmation, idle);
    bool needs_control = false;
    if (point != NO_POINT || judge_runs(reversal, &needs_control) != REVERSAL_UNFINISHED)
        return point;
    for (point = REVERSAL_REVERTED; point <= REVERSAL_NEW; point++)
        if (policy_is_untestable(policy, point))
            return policy_allows_retry(policy, point) ? point : NO_POINT;
    ConfirmedPair pair = needs_control ? control_runs(reversal) : reversal_runs(reversal);
    ConfirmationWish wish = { { pair.points[0], pair.points[1] }, .share = STAKE };
    for (int side = 0; side < 2; side++)
        wish.guesses[side] = rate_guess(counts_add(reversal->sides[side], pair.counts[side]));
    if (reversal->levels.step != 0)
        wish.levels = guess_levels(reversal);
    return confirmation_start(reversal->confirmation, &wish, idle);
}

static void record(void *self, const SearchRun *run)
{
    Reversal *reversal = self;
    confirmation_record(reversal->confirmation, run);
    if (run->reading == READING_PASS && run->bet.block)
        g_array_append_val(reversal->values[run->point], run->value);
    if (run->point == REVERSAL_REVERTED)
        reversal->build_failed = run->trouble == TROUBLE_BUILD;
}

static bool is_finished(void *self)
{
    return reversal_outcome(self) != REVERSAL_UNFINISHED;
}

static void reversal_free(void *self)
{
    Reversal *reversal = self;
    for (size_t i = 0; i < REVERSAL_POINTS; i++)
        g_array_unref(reversal->values[i]);
    confirmation_free(reversal->confirmation);
    g_free(reversal);
}

Reversal *reversal_new(Search *search, const Counts sides[2], double confidence)
{
    Reversal *reversal = g_new(Reversal, 1);
    *reversal = (Reversal){
        search, confirmation_new(search), { sides[0], sides[1] }, .alpha = 1 - confidence
    };
    for (size_t i = 0; i < REVERSAL_POINTS; i++)
        reversal->values[i] = g_array_new(false, false, sizeof(double));
    search->strategy = (Strategy){ reversal, next, record, is_finished, .free = reversal_free };
    return reversal;
}

Reversal *reversal_new_for_levels(Search *search, ReversalLevels levels, double confidence)
{
    Reversal *reversal = reversal_new(search, (Counts[2]){ 0 }, confidence);
    reversal->levels = levels;
    return reversal;
}
