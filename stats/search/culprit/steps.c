#include "stats/search/culprit/steps.h"

#include "stats/interval.h"
#include "stats/search/culprit/probes.h"

#include <math.h>

static const double SURE = 0.999;
/* A step counts if it is this share of the whole change. */
static const double LEAST_STEP = 0.4;
/* Of each side's runs: the nearest show the step, and the farthest the whole change. */
static const double NEAR_SHARE = 0.5, FAR_SHARE = 0.05, WHOLE_CONFIDENCE = 0.8;
/* The Bayes factor that shows a commit to lie between the sides. */
static const double BETWEEN = 2;
enum { FEWEST_RUNS = 100 };

/* Of the hypothesis in which GROUP, which is EARLIER or later, and the best candidate are steps. */
static double fit_with(const CulpritBelief *belief, size_t group, bool earlier)
{
    Counts after = belief->shares[group].after;
    Counts best = belief->shares[belief->best_group].after;
    Counts first = earlier ? after : best, second = earlier ? best : after;
    return log(culprit_group(belief->evidence, group)->weight) +
           culprit_fit_plain(counts_minus(belief->pooled, first)) +
           culprit_fit_plain(counts_minus(first, second)) + culprit_fit_plain(second);
}

double culprit_second_step_fit(const CulpritBelief *belief)
{
    const CulpritEvidence *evidence = belief->evidence;
    const GArray *ancestors = culprit_ancestors(evidence->history, belief->best);
    g_autofree uint64_t *descendants = culprit_descendants(evidence->history, belief->best);
    double with_other = -INFINITY;
    for (size_t i = 0; i < evidence->groups->len; i++) {
        size_t member = culprit_group(evidence, i)->heaviest;
        bool is_earlier = culprit_ranges_hold(ancestors, member);
        if (i != belief->best_group && (is_earlier || descendants[member]))
            with_other = culprit_log_add(with_other, fit_with(belief, i, is_earlier));
    }
    Counts after = belief->shares[belief->best_group].after;
    return with_other - culprit_fit_plain(after) -
           culprit_fit_plain(counts_minus(belief->pooled, after));
}

static int nearest_first(const void *a, const void *b, void *best)
{
    double gap = fabs((double)(*(CulpritSite *const *)a)->position - (double)*(size_t *)best) -
                 fabs((double)(*(CulpritSite *const *)b)->position - (double)*(size_t *)best);
    return (gap > 0) - (gap < 0);
}

static bool differ_by_less(Counts older, Counts newer, double size)
{
    Interval change = rate_difference_interval(older, newer, SURE);
    return MAX(-change.low, change.high) < size;
}

/* The runs of the first SITES on each side, until that side has its share of all its runs. */
static void gather(const CulpritBelief *belief, const GPtrArray *sites, bool backwards,
                   double share, const Counts sides[2], Counts gathered[2])
{
    for (size_t i = 0; i < sites->len; i++) {
        const CulpritSite *site = sites->pdata[backwards ? sites->len - 1 - i : i];
        int side = culprit_side_of(belief, site->position);
        if ((double)counts_total(gathered[side]) < share * (double)counts_total(sides[side]))
            gathered[side] = counts_add(gathered[side], culprit_pool(belief, site->by_board));
    }
}

bool culprit_lacks_step(const CulpritBelief *belief)
{
    const CulpritEvidence *evidence = belief->evidence;
    const CulpritHistory *history = evidence->history;
    if (belief->log_change < -log(1 - SURE) || counts_total(belief->pooled) < FEWEST_RUNS)
        return false;
    size_t best = belief->best;
    g_autoptr(GPtrArray) sites = g_ptr_array_copy(evidence->sites, NULL, NULL);
    g_ptr_array_set_free_func(sites, NULL);
    g_ptr_array_sort_with_data(sites, nearest_first, &best);
    Counts after = belief->shares[belief->best_group].after;
    Counts sides[2] = { counts_minus(belief->pooled, after), after }, near[2] = { 0 },
           far[2] = { 0 };
    gather(belief, sites, false, NEAR_SHARE, sides, near);
    gather(belief, sites, true, FAR_SHARE, sides, far);
    Interval whole = rate_difference_interval(far[0], far[1], WHOLE_CONFIDENCE);
    double step = LEAST_STEP * MAX(MAX(whole.low, -whole.high),
                                   fabs(counts_rate(sides[1]) - counts_rate(sides[0])));
    bool lacks = differ_by_less(near[0], near[1], step);
    for (size_t i = history->parent_start[best]; i < history->parent_start[best + 1]; i++)
        lacks |= differ_by_less(culprit_counts_at(evidence, history->parents[i]),
                                culprit_counts_at(evidence, best), step);
    return lacks;
}

/* Log Bayes factor for POSITION leaning from the rest of its side toward the other; at least 0. */
static double leaning(const CulpritBelief *belief, size_t position, Counts side, Counts other)
{
    const CulpritSite *site = belief->evidence->site[position];
    Counts own = site ? culprit_pool(belief, site->by_board) : (Counts){ 0 };
    double rest = counts_rate(counts_minus(side, own));
    bool leans = (counts_rate(own) - rest) * (counts_rate(other) - rest) > 0;
    return leans ? MAX(culprit_fit_apart(own, side), 0) : 0;
}

bool culprit_is_part_of_climb(const CulpritBelief *belief)
{
    const CulpritHistory *history = belief->evidence->history;
    size_t best = belief->best;
    Counts after = belief->shares[belief->best_group].after;
    Counts before = counts_minus(belief->pooled, after);
    double fit = leaning(belief, best, after, before);
    for (size_t i = history->parent_start[best]; i < history->parent_start[best + 1]; i++)
        fit += leaning(belief, history->parents[i], before, after);
    return fit + log(belief->calm) > log(BETWEEN);
}
