#include "stats/search/culprit/look.h"

#include "stats/search/culprit/probes.h"

#include <math.h>

/* Bayes factors for an end having a rate of its own. */
#define SHOWN 15.0
#define HINTED 2.5
/* The likelihood ratio for an end being like its own side, and not like the other. */
#define LIKE_ITS_SIDE 20.0

enum { FEWEST_RUNS = 4, LONGEST_LOOK = 80 };

/* The pooled runs on END's side of GROUP. */
static Counts side_with(const CulpritBelief *belief, size_t group, size_t end)
{
    const CulpritEvidence *evidence = belief->evidence;
    Counts after = belief->shares[group].after;
    bool is_after = culprit_ranges_hold(culprit_ancestors(evidence->history, end),
                                        culprit_group(evidence, group)->heaviest);
    return is_after ? after : counts_minus(belief->pooled, after);
}

/* On a calm rig. */
static double calm_odds_apart(const CulpritBelief *belief, size_t end)
{
    const CulpritSite *site = belief->evidence->site[end];
    Counts own = site ? culprit_pool(belief, site->by_board) : (Counts){ 0 };
    return exp(culprit_fit_apart(own, side_with(belief, belief->best_group, end)));
}

bool culprit_end_stands_apart(const CulpritBelief *belief, size_t end)
{
    return belief->calm * calm_odds_apart(belief, end) > SHOWN;
}

bool culprit_end_needs_control(const CulpritBelief *belief, size_t end)
{
    return calm_odds_apart(belief, end) > SHOWN && !culprit_end_stands_apart(belief, end);
}

bool culprit_end_undoes_change(const CulpritBelief *belief, size_t end)
{
    const CulpritSite *site = belief->evidence->site[end];
    if (!site)
        return false;
    Counts own = culprit_pool(belief, site->by_board);
    Counts side = side_with(belief, belief->best_group, end);
    Counts rest = counts_minus(side, own), other = counts_minus(belief->pooled, side);
    double rate = counts_rate(own);
    return counts_total(other) &&
           fabs(rate - counts_rate(other)) < fabs(rate - counts_rate(rest)) &&
           culprit_end_stands_apart(belief, end);
}

bool culprit_ends_differ(Counts older, Counts newer)
{
    return culprit_fit_apart(older, counts_add(older, newer)) > log(SHOWN);
}

bool culprit_end_needs_run(const CulpritBelief *belief, size_t end)
{
    const CulpritEvidence *evidence = belief->evidence;
    const CulpritShare *share = &belief->shares[belief->best_group];
    bool has_best = culprit_side_of(belief, end);
    double rate = culprit_mean_rate(has_best ? &share->after_rate : &share->before_rate);
    double other = culprit_mean_rate(has_best ? &share->before_rate : &share->after_rate);
    if (end != evidence->history->new_end && !has_best && rate < other)
        return false;
    rate = CLAMP(rate, 1e-9, 1 - 1e-9);
    other = CLAMP(other, 1e-9, 1 - 1e-9);
    Counts own = culprit_counts_at(evidence, end);
    double runs = (double)counts_total(own);
    double ratio =
        (double)own.failed * log(rate / other) + (double)own.passed * log((1 - rate) / (1 - other));
    /* An end with a rate between the two is like neither, however long it runs. */
    double most = MAX(LONGEST_LOOK, 4 * log(LIKE_ITS_SIDE) / culprit_divergence(rate, other));
    return runs < FEWEST_RUNS ||
           (ratio < log(LIKE_ITS_SIDE) && runs < most && !culprit_end_stands_apart(belief, end));
}

bool culprit_end_wants_run(const CulpritBelief *belief, CulpritLook look, size_t end)
{
    uint64_t runs = counts_total(culprit_counts_at(belief->evidence, end));
    /* A side that never fails, or always does, leaves no room for a further step. */
    Counts side = side_with(belief, belief->best_group, end);
    bool has_room = counts_rate(side) > counts_rate(belief->pooled) ? side.passed : side.failed;
    if (runs < CULPRIT_LOOK_RUNS &&
        (look == CULPRIT_LOOK_AT_BOTH || (look == CULPRIT_LOOK && has_room)))
        return true;
    return runs < LONGEST_LOOK && calm_odds_apart(belief, end) > HINTED &&
           !culprit_end_stands_apart(belief, end);
}
