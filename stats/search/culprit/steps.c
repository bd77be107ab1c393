#include "stats/search/culprit/steps.h"

#include <math.h>

#define TWO_STEPS_PRIOR 0.1
/* Pairs of steps are tried among this many groups on each side. */
#define MOST_STEPS 32

/* A group that might hold another step. */
typedef struct {
    Counts after;
    double log_outer; /* its prior, and the fit of the runs on its far side */
    double log_fit;   /* of the hypothesis in which it and the best candidate are the steps */
} SecondStep;

static int by_falling_fit(const void *a, const void *b)
{
    double first = ((const SecondStep *)a)->log_fit, second = ((const SecondStep *)b)->log_fit;
    return (first < second) - (first > second);
}

static SecondStep step_at(const CulpritBelief *belief, size_t group, bool earlier)
{
    Counts after = belief->shares[group].after;
    Counts best = belief->shares[belief->best_group].after;
    Counts outer = earlier ? counts_minus(belief->pooled, after) : after;
    Counts middle = earlier ? counts_minus(after, best) : counts_minus(best, after);
    Counts rest = earlier ? best : counts_minus(belief->pooled, best);
    double log_outer =
        log(culprit_group(belief->evidence, group)->weight) + culprit_fit_plain(outer);
    return (SecondStep){ after, log_outer,
                         log_outer + culprit_fit_plain(middle) + culprit_fit_plain(rest) };
}

/* Sorts STEPS, keeps the likeliest, and returns the log of the fits of all. */
static double keep_likeliest(GArray *steps)
{
    double total = -INFINITY;
    for (size_t i = 0; i < steps->len; i++)
        total = culprit_log_add(total, g_array_index(steps, SecondStep, i).log_fit);
    g_array_sort(steps, by_falling_fit);
    g_array_set_size(steps, MIN(steps->len, MOST_STEPS));
    return total;
}

static double fit_pairs(const GArray *earlier, const GArray *later)
{
    double total = -INFINITY;
    for (size_t i = 0; i < earlier->len; i++) {
        for (size_t j = 0; j < later->len; j++) {
            SecondStep first = g_array_index(earlier, SecondStep, i),
                       second = g_array_index(later, SecondStep, j);
            Counts between = counts_minus(first.after, second.after);
            total = culprit_log_add(total, first.log_outer + culprit_fit_plain(between) +
                                               second.log_outer);
        }
    }
    return total;
}

CulpritSteps culprit_check_steps(const CulpritBelief *belief)
{
    const CulpritEvidence *evidence = belief->evidence;
    const GArray *ancestors = culprit_ancestors(evidence->history, belief->best);
    g_autofree uint64_t *descendants = culprit_descendants(evidence->history, belief->best);
    Counts after = belief->shares[belief->best_group].after;
    g_autoptr(GArray) earlier = g_array_new(FALSE, FALSE, sizeof(SecondStep));
    g_autoptr(GArray) later = g_array_new(FALSE, FALSE, sizeof(SecondStep));
    for (size_t i = 0; i < evidence->groups->len; i++) {
        size_t member = culprit_group(evidence, i)->heaviest;
        bool is_earlier = culprit_ranges_hold(ancestors, member);
        if (i == belief->best_group || (!is_earlier && !descendants[member]))
            continue;
        SecondStep step = step_at(belief, i, is_earlier);
        g_array_append_val(is_earlier ? earlier : later, step);
    }

    double alone =
        culprit_fit_plain(after) + culprit_fit_plain(counts_minus(belief->pooled, after));
    double with_other = culprit_log_add(keep_likeliest(earlier), keep_likeliest(later));
    /* Either of the two steps may be the one drawn first. */
    double log_prior = log(2 * TWO_STEPS_PRIOR);
    double right = log(culprit_group(evidence, belief->best_group)->weight) +
                   culprit_log_add(alone, log_prior + with_other);
    double wrong = log_prior + fit_pairs(earlier, later);
    return (CulpritSteps){ 1 / (1 + exp(right - wrong)), with_other - alone };
}
