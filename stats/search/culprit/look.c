#include "stats/search/culprit/look.h"

#include <math.h>

/* Bayes factors for an end having a rate of its own. */
#define SHOWN 15.0
#define WORTH_A_SWITCH 2.5
#define WORTH_A_RUN 0.8

/* Runs of an end: in a glance, and at most. */
#define GLANCE 3

#define LONGEST_LOOK 80
#define CAREFUL_CONFIDENCE 0.99

/* A side this near to never or always failing leaves no room for a step that a glance shows. */
#define NO_ROOM 0.27
/* A glance is worth this switch cost, times the share of candidates beyond every commit that ran.
 */
#define GLANCE_WORTH 15

/* The pooled runs on END's side of GROUP. */
static Counts side_with(const CulpritBelief *belief, size_t group, size_t end)
{
    const CulpritEvidence *evidence = belief->evidence;
    Counts after = belief->shares[group].after;
    bool is_after = culprit_ranges_hold(culprit_ancestors(evidence->history, end),
                                        culprit_group(evidence, group)->heaviest);
    return is_after ? after : counts_minus(belief->pooled, after);
}

static double odds_apart(const CulpritBelief *belief, size_t end)
{
    const CulpritSite *site = belief->evidence->site[end];
    Counts own = site ? culprit_pool(belief, site->by_board) : (Counts){ 0 };
    return exp(culprit_fit_apart(own, side_with(belief, belief->best_group, end)));
}

bool culprit_end_stands_apart(const CulpritBelief *belief, size_t end)
{
    return odds_apart(belief, end) > SHOWN;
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

/* How much further the rate could go toward END, in the direction of the change. */
static double room_beyond(const CulpritBelief *belief, size_t end)
{
    double rate = counts_rate(side_with(belief, belief->best_group, end));
    return rate > counts_rate(belief->pooled) ? 1 - rate : rate;
}

/* The prior of the candidates between END and the commits that ran. */
static double unseen_share(const CulpritBelief *belief, size_t end)
{
    double share = 0;
    for (size_t i = 0; i < belief->evidence->groups->len; i++)
        if (counts_total(side_with(belief, i, end)) == 0)
            share += culprit_group(belief->evidence, i)->weight;
    return share;
}

bool culprit_end_wants_run(const CulpritBelief *belief, const CulpritOptions *options, size_t end,
                           bool is_built)
{
    uint64_t runs = counts_total(culprit_counts_at(belief->evidence, end));
    bool looks_well = options->look == CULPRIT_LOOK || options->confidence >= CAREFUL_CONFIDENCE;
    if (runs < CULPRIT_LOOK_RUNS &&
        (options->look == CULPRIT_LOOK_AT_BOTH || (looks_well && room_beyond(belief, end) > 0)))
        return true;
    if (runs >= LONGEST_LOOK)
        return false;
    if (odds_apart(belief, end) > WORTH_A_SWITCH)
        return true;
    if (room_beyond(belief, end) <= NO_ROOM)
        return false;
    if (runs > 0 && (is_built || options->switch_cost < 1))
        return runs < GLANCE || odds_apart(belief, end) > WORTH_A_RUN;
    return GLANCE_WORTH * unseen_share(belief, end) > options->switch_cost;
}
