/* The last phase: the verdict stands, and gets firmer for as long as that is cheap. */
#include "stats/search/culprit/look.h"
#include "stats/search/culprit/plan.h"
#include "stats/search/culprit/probes.h"
#include "stats/search/culprit/untestable.h"

#include <math.h>

/* All fitted by simulation. A side is clean if it never fails, or always does. */

/* The price of information, over the allowed error and times the rig time spent so far. */
#define POLISH_PRICE 19.0
#define CLEAN_POLISH_PRICE 45.0
#define FREE_SWITCH_DISCOUNT 0.55
/* A clean side should have CLEAN_RUNS * log(candidates / error) / change^CLEAN_POWER runs, if that
 * takes no switch or a cheap one. */
#define CLEAN_RUNS 2.6
#define CLEAN_POWER 0.85
#define CHEAP_SWITCH 3

/* Nats per unit of time below which firming up a verdict is not worth it. The price is relative to
 * the search so far, so it buys cheap runs of the built commit and seldom a switch. */
static double least_worth_of_polish(const CulpritPlanner *planner)
{
    const CulpritBelief *belief = planner->belief;
    double price = culprit_is_noisy(belief, belief->top) ? POLISH_PRICE : CLEAN_POLISH_PRICE;
    double spent =
        counts_total(belief->pooled) + planner->options->switch_cost * belief->evidence->sites->len;
    /* Staying is not favoured when switches are free, so the same care takes a lower price. */
    if (planner->options->switch_cost < 1)
        price *= FREE_SWITCH_DISCOUNT;
    return price * (1 - planner->options->confidence) / spent;
}

/* Most wrong verdicts come from a side that seems never to fail (or always to), by luck: one
 * failure then looks like proof. Returns where to run such a side until luck is unlikely. */
static size_t test_clean_side(const CulpritPlanner *planner, CulpritWorker idle)
{
    const CulpritBelief *belief = planner->belief;
    Counts after = belief->shares[belief->best_group].after;
    Counts sides[2] = { counts_minus(belief->pooled, after), after };
    int clean = !after.failed || !after.passed;
    if (belief->is_odd[idle.board] || clean == (!sides[0].failed || !sides[0].passed))
        return NO_POINT;
    double contrast = fabs(counts_rate(sides[1]) - counts_rate(sides[0]));
    double wanted =
        log(belief->evidence->history->n_candidates / (1 - planner->options->confidence));
    if (pow(contrast, CLEAN_POWER) * counts_total(sides[clean]) >= CLEAN_RUNS * wanted)
        return NO_POINT;
    if (idle.position != NO_POINT && culprit_side_of(belief, idle.position) == clean)
        return idle.position;
    if (planner->options->switch_cost > CHEAP_SWITCH)
        return NO_POINT;
    CulpritBounds bounds = culprit_bounds(belief, belief->best_group);
    size_t neighbour = clean ? bounds.after : bounds.before;
    return neighbour != NO_POINT && culprit_side_of(belief, neighbour) == clean
               ? neighbour
               : culprit_commit_on(belief, clean);
}

size_t culprit_plan_polish(CulpritPlanner *planner, const CulpritVerdict *verdict,
                           CulpritWorker idle)
{
    const CulpritBelief *belief = planner->belief;
    size_t ends[2];
    bool looks =
        !verdict->unexplained && culprit_runnable_ends(belief->evidence, &ends[0], &ends[1]);
    if (looks && (idle.position == ends[0] || idle.position == ends[1]) &&
        culprit_end_wants_run(belief, planner->options, idle.position, true))
        return idle.position;
    size_t on_clean_side = test_clean_side(planner, idle);
    if (on_clean_side != NO_POINT && on_clean_side == idle.position)
        return on_clean_side;
    /* Bounded, in case the runs keep promising more than they give. */
    if (verdict->status == CULPRIT_FOUND && planner->polished < counts_total(belief->pooled) / 2) {
        size_t position = culprit_plan_location(planner, idle, least_worth_of_polish(planner));
        planner->polished += position != NO_POINT;
        if (position != NO_POINT)
            return position;
    }
    if (on_clean_side != NO_POINT)
        return on_clean_side;
    for (int i = 1; looks && i >= 0; i--)
        if (!culprit_count_busy(planner, ends[i]) &&
            culprit_end_wants_run(belief, planner->options, ends[i], false))
            return ends[i];
    return NO_POINT;
}
