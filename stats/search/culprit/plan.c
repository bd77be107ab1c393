#include "stats/search/culprit/plan.h"

#include "stats/search/culprit/look.h"
#include "stats/search/culprit/probes.h"
#include "stats/search/culprit/untestable.h"

#include <math.h>

/* However dear a switch is, two commits are compared in blocks that start no longer than it takes
 * the smallest change to show this often. */
#define FIRST_BLOCK_FAILURES 5
#define RUNS_PER_SWITCH 10
#define LONGEST_STAY 4096
#define CONTROL_TURN 10
#define CAREFUL_CONFIDENCE 0.99

/* The runs that the worker's board has at POSITION, or is about to have. */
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

double culprit_move_cost(const CulpritPlanner *planner, CulpritWorker idle, size_t position)
{
    size_t commit = planner->belief->evidence->history->commit[position];
    /* A ratio of measured times may be huge. */
    return MIN(search_move_cost(planner->search, idle.index, commit), 1e6);
}

/* Whether the worker should go on with its commit before turning to OTHER. Blocks grow until
 * switches cost little, and every board does its own alternating, so that none weighs on one commit
 * alone. */
static bool is_mid_block(const CulpritPlanner *planner, CulpritWorker idle, size_t other)
{
    double there = runs_in_hand(planner, idle, other);
    double cost = culprit_move_cost(planner, idle, other);
    double first = MIN(cost, FIRST_BLOCK_FAILURES / planner->options->smallest_change);
    double block = CLAMP(there / 2, first, RUNS_PER_SWITCH * cost) + 1;
    return runs_in_hand(planner, idle, idle.position) < there + block;
}

static size_t alternate(const CulpritPlanner *planner, CulpritWorker idle, size_t one,
                        size_t another)
{
    if (one == NO_POINT || another == NO_POINT)
        return MIN(one, another);
    /* A board that comes late may get to run only one of them. */
    if (planner->options->n_workers > 1 && !runs_in_hand(planner, idle, one))
        return one;
    if (idle.position == one || idle.position == another) {
        size_t other = idle.position == one ? another : one;
        return is_mid_block(planner, idle, other) ? idle.position : other;
    }
    double lead = runs_in_hand(planner, idle, one) + culprit_count_busy(planner, one) -
                  runs_in_hand(planner, idle, another) - culprit_count_busy(planner, another);
    return lead <= 0 || !runs_in_hand(planner, idle, one) ? one : another;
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

/* Any commit fills its side of the table, so the choice is only whether to cross over. */
static size_t plan_significance(const CulpritPlanner *planner, CulpritWorker idle, double shortfall)
{
    const CulpritBelief *belief = planner->belief;
    SideRates table = table_on(belief, idle.board);
    int shorter = table.runs[1] <= table.runs[0];
    int side = idle.position == NO_POINT ? !shorter : culprit_side_of(belief, idle.position);
    size_t across = culprit_nearest_on(belief, !side);
    if (idle.position == NO_POINT || across == NO_POINT)
        return across;
    double stay = worth_of_side(table, side, 0, shortfall);
    double cross = worth_of_side(table, !side, culprit_move_cost(planner, idle, across), shortfall);
    return stay > cross || (stay == cross && side == shorter) ? idle.position : across;
}

/* Saving runs is not worth missing a second step when both ends can be checked in a minute. */
static CulpritLook affordable_look(const CulpritPlanner *planner)
{
    const Search *search = planner->search;
    double seconds = 2 * (CULPRIT_LOOK_RUNS * costs_run_seconds(&search->costs) +
                          costs_arrival_seconds(&search->costs, ARRIVAL_MOVED));
    bool is_quick = search_is_quick(search, seconds);
    bool is_careful = planner->options->confidence >= CAREFUL_CONFIDENCE;
    return MAX(planner->options->look, is_quick || is_careful ? CULPRIT_LOOK : CULPRIT_GLANCE);
}

/* Taking turns with another commit of its side tells an end that differs from a spell of the rig.
 */
static size_t end_or_control(const CulpritBelief *belief, size_t board, size_t end)
{
    if (!culprit_end_needs_control(belief, end) ||
        counts_total(belief->evidence->by_board[board]) / CONTROL_TURN % 2)
        return end;
    size_t control = culprit_nearest_on(belief, culprit_side_of(belief, end));
    return control == NO_POINT ? end : control;
}

/* One worker is enough for each end. */
static size_t plan_look(const CulpritPlanner *planner, CulpritWorker idle, size_t old_end,
                        size_t new_end)
{
    const size_t ends[] = { idle.position == old_end ? old_end : new_end, old_end, new_end };
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++)
        if (!culprit_count_busy(planner, ends[i]) &&
            (culprit_end_needs_run(planner->belief, ends[i]) ||
             culprit_end_wants_run(planner->belief, affordable_look(planner), ends[i])))
            return end_or_control(planner->belief, idle.board, ends[i]);
    return NO_POINT;
}

/* Keeps a worker from being pulled to and fro while the sign of a change is marginal. */
static bool finishes_block(const CulpritPlanner *planner, CulpritWorker idle, size_t old_end,
                           size_t new_end)
{
    return (idle.position == old_end || idle.position == new_end) &&
           culprit_sign_of_change(planner->belief) < 1 &&
           is_mid_block(planner, idle, idle.position == old_end ? new_end : old_end);
}

static bool starts_at_new(const CulpritPlanner *planner, CulpritWorker idle, size_t new_end)
{
    Counts counts = culprit_counts_at(planner->belief->evidence, new_end);
    bool is_first =
        idle.position == NO_POINT && !culprit_count_busy(planner, new_end) && !counts_total(counts);
    /* NEW is left for the second worker, where its clean build is known to cost no more. */
    if (idle.index == 0 && !isnan(planner->search->options.switch_cost) &&
        quota_size(planner->search->quota) < planner->options->n_workers)
        is_first = false;
    /* Builders get to NEW when they have time, and until then the board has other work. */
    if (planner->search->options.n_builders)
        is_first =
            !culprit_count_busy(planner, new_end) && !counts_total(counts) &&
            search_has_built(planner->search, idle.index, planner->search->graph->new_end, false);
    return (is_first || idle.position == new_end) && counts_total(counts) < CULPRIT_LOOK_RUNS &&
           (double)counts.failed < planner->options->tuning.first_failures;
}

bool culprit_plan_stay(CulpritPlanner *planner, const CulpritVerdict *verdict, CulpritWorker idle)
{
    if (culprit_testable(planner->belief->evidence, idle.position) == 0)
        return false;
    return culprit_plan(planner, verdict, idle) == idle.position ||
           (verdict->need == CULPRIT_NEEDS_LOCATION && culprit_is_worth_running(planner, idle));
}

size_t culprit_plan(CulpritPlanner *planner, const CulpritVerdict *verdict, CulpritWorker idle)
{
    const CulpritBelief *belief = planner->belief;
    if (idle.position != NO_POINT && culprit_testable(belief->evidence, idle.position) == 0)
        idle.position = NO_POINT;
    planner->reflashes = false;
    size_t old_end, new_end;
    bool has_ends = culprit_runnable_ends(belief->evidence, &old_end, &new_end);

    switch (verdict->need) {
    case CULPRIT_NEEDS_NOTHING:
        break;
    case CULPRIT_NEEDS_ENDS:
        return alternate(planner, idle, new_end, old_end);
    case CULPRIT_NEEDS_LOCATION:
        if (has_ends && starts_at_new(planner, idle, new_end))
            return new_end;
        if (has_ends && finishes_block(planner, idle, old_end, new_end))
            return idle.position;
        return culprit_plan_location(planner, idle);
    case CULPRIT_NEEDS_WAY_IN:
        return verdict->target;
    case CULPRIT_NEEDS_SIGNIFICANCE:
        return plan_significance(planner, idle, verdict->shortfall);
    case CULPRIT_NEEDS_LOOK:
        has_ends &= !planner->options->is_unconfirmed;
        return has_ends ? plan_look(planner, idle, old_end, new_end) : NO_POINT;
    }
    return NO_POINT;
}
