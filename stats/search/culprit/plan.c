#include "stats/search/culprit/plan.h"

#include "stats/search/culprit/probes.h"
#include "stats/search/culprit/untestable.h"

#include <math.h>

/* However dear a switch is, two commits are compared in blocks that start no longer than this. */
#define LONGEST_FIRST_BLOCK 250
#define LONGEST_STAY 4096

/* The runs that SEAT's board has at POSITION, or is about to have. */
static double runs_in_hand(const CulpritPlanner *planner, CulpritWorker idle, size_t position)
{
    const CulpritSite *site = planner->belief->evidence->site[position];
    double runs = site ? counts_total(site->by_board[idle.board]) : 0;
    for (size_t worker = 0; worker < planner->options->n_workers; worker++)
        runs +=
            planner->busy[worker].position == position && planner->busy[worker].board == idle.board;
    return runs;
}

size_t culprit_count_busy(const CulpritPlanner *planner, size_t position)
{
    size_t count = 0;
    for (size_t worker = 0; worker < planner->options->n_workers; worker++)
        count += planner->busy[worker].position == position;
    return count;
}

/* Whether SEAT should go on with its commit before turning to OTHER. Blocks grow, so that switches
 * stay few, and every board does its own alternating, so that none weighs on one commit alone. */
static bool is_mid_block(const CulpritPlanner *planner, CulpritWorker idle, size_t other)
{
    double there = runs_in_hand(planner, idle, other);
    double block = MAX(MIN(planner->options->switch_cost, LONGEST_FIRST_BLOCK), there / 2) + 1;
    return runs_in_hand(planner, idle, idle.position) < there + block;
}

static size_t alternate(const CulpritPlanner *planner, CulpritWorker idle, size_t one,
                        size_t another)
{
    if (one == NO_POINT || another == NO_POINT)
        return MIN(one, another);
    if (idle.position == one || idle.position == another) {
        size_t other = idle.position == one ? another : one;
        return is_mid_block(planner, idle, other) ? idle.position : other;
    }
    double lead = runs_in_hand(planner, idle, one) + culprit_count_busy(planner, one) -
                  runs_in_hand(planner, idle, another) - culprit_count_busy(planner, another);
    return lead <= 0 ? one : another;
}

/* The best candidate's table: side 1 has the candidate. */
typedef struct {
    double runs[2], rate[2];
} SideRates;

/* Sizes from BOARD, since only runs on one board are compared; rates from the pool. */
static SideRates table_on(const CulpritBelief *belief, size_t board)
{
    const CulpritEvidence *evidence = belief->evidence;
    Counts own = culprit_group(evidence, belief->best_group)->after[board];
    Counts after = belief->shares[belief->best_group].after;
    return (SideRates){
        { counts_total(counts_minus(evidence->by_board[board], own)), counts_total(own) },
        { counts_rate(counts_minus(belief->pooled, after)), counts_rate(after) },
    };
}

int culprit_side_of(const CulpritBelief *belief, size_t position)
{
    return culprit_ranges_hold(culprit_ancestors(belief->evidence->history, position),
                               belief->best);
}

/* The log likelihood ratio that TABLE is expected to give against one rate. */
static double table_evidence(SideRates table)
{
    if (table.runs[0] == 0 || table.runs[1] == 0)
        return 0;
    double mean = (table.runs[0] * table.rate[0] + table.runs[1] * table.rate[1]) /
                  (table.runs[0] + table.runs[1]);
    return table.runs[0] * culprit_divergence(table.rate[0], mean) +
           table.runs[1] * culprit_divergence(table.rate[1], mean);
}

/* The most evidence per unit of time, up to SHORTFALL, from running SIDE after paying SETUP. */
static double worth_of_side(SideRates table, int side, double setup, double shortfall)
{
    double best = 0, now = table_evidence(table), gain = 0;
    for (int more = 1; more <= LONGEST_STAY && gain < shortfall; more += 1 + more / 4) {
        SideRates then = table;
        then.runs[side] += more;
        gain = MIN(table_evidence(then) - now, shortfall);
        best = MAX(best, gain / (setup + more));
    }
    return best;
}

size_t culprit_commit_on(const CulpritBelief *belief, int side)
{
    const CulpritEvidence *evidence = belief->evidence;
    CulpritProbes choices = { 0 };
    size_t old_end, new_end;
    if (culprit_runnable_ends(evidence, &old_end, &new_end)) {
        culprit_add_probe(&choices, evidence, new_end);
        culprit_add_probe(&choices, evidence, old_end);
    }
    for (size_t i = 0; i < choices.count; i++)
        if (culprit_side_of(belief, choices.position[i]) == side)
            return choices.position[i];
    for (size_t i = 0; i < evidence->sites->len; i++) {
        const CulpritSite *site = evidence->sites->pdata[i];
        if (!culprit_site_is_untestable(site) && culprit_side_of(belief, site->position) == side)
            return site->position;
    }
    return NO_POINT;
}

/* Any commit fills its side of the table, so the choice is only whether to cross over. */
static size_t plan_significance(const CulpritPlanner *planner, CulpritWorker idle, double shortfall)
{
    const CulpritBelief *belief = planner->belief;
    SideRates table = table_on(belief, idle.board);
    int shorter = table.runs[1] <= table.runs[0];
    if (idle.position == NO_POINT)
        return culprit_commit_on(belief, shorter);
    int side = culprit_side_of(belief, idle.position);
    double stay = worth_of_side(table, side, 0, shortfall);
    double cross = worth_of_side(table, !side, planner->options->switch_cost, shortfall);
    return stay > cross || (stay == cross && side == shorter) ? idle.position
                                                              : culprit_commit_on(belief, !side);
}

/* Runs the commits next to the candidate, whose own rates decide between one step and two. */
static size_t plan_neighbours(const CulpritPlanner *planner, CulpritWorker idle)
{
    const CulpritBelief *belief = planner->belief;
    CulpritBounds bounds = culprit_bounds(belief, belief->top);
    return alternate(planner, idle, bounds.before, bounds.after);
}

/* Keeps a worker from being pulled to and fro while the sign of a change is marginal. */
static bool finishes_block(const CulpritPlanner *planner, CulpritWorker idle, size_t old_end,
                           size_t new_end)
{
    return (idle.position == old_end || idle.position == new_end) &&
           culprit_sign_of_change(planner->belief) < 1 &&
           is_mid_block(planner, idle, idle.position == old_end ? new_end : old_end);
}

size_t culprit_plan(CulpritPlanner *planner, const CulpritVerdict *verdict, CulpritWorker idle)
{
    const CulpritBelief *belief = planner->belief;
    if (idle.position != NO_POINT && culprit_testable(belief->evidence, idle.position) == 0)
        idle.position = NO_POINT;
    size_t old_end, new_end;
    bool has_ends = culprit_runnable_ends(belief->evidence, &old_end, &new_end);

    switch (verdict->need) {
    case CULPRIT_NEEDS_NOTHING:
        break;
    case CULPRIT_NEEDS_ENDS:
        return alternate(planner, idle, new_end, old_end);
    case CULPRIT_NEEDS_LOCATION:
        if (has_ends && finishes_block(planner, idle, old_end, new_end))
            return idle.position;
        return culprit_plan_location(planner, idle, 0);
    case CULPRIT_NEEDS_WAY_IN:
        return verdict->target;
    case CULPRIT_NEEDS_SIGNIFICANCE:
        return plan_significance(planner, idle, verdict->shortfall);
    case CULPRIT_NEEDS_NEIGHBOURS:
        return plan_neighbours(planner, idle);
    case CULPRIT_NEEDS_POLISH:
        return culprit_plan_polish(planner, verdict, idle);
    }
    return NO_POINT;
}
