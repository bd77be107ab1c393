/* Chooses the run that does most, for its cost, toward what a step lacks. */
#include "stats/search/levels/step.h"

#include "stats/search/culprit/suspect.h"

#include <math.h>

enum { RUNS_PER_SWITCH = 10, LONGEST_STAY = 1024 };

/* A factor on the worth of staying with a build, since leaving too soon means coming back. */
static const double STAY_FAVOUR = 1.7;
/* How much each other worker on the same question lowers a run's worth. */
static const double CROWDING = 3;

static double move_cost(const LevelStep *step, const SearchRun *idle, size_t position)
{
    size_t point = level_step_point(step, position);
    return point == idle->point
               ? 0
               : MIN(search_move_cost(step->context->search, idle->worker, point), 1e6);
}

static size_t count_running(const LevelStep *step, size_t position)
{
    size_t count = 0;
    for (size_t i = 0; i < step->context->search->options.n_workers; i++)
        count += step->context->running[i] == level_step_point(step, position);
    return count;
}

static double runs_on_board(const LevelStep *step, size_t position, size_t board)
{
    const CulpritEvidence *evidence = step->posterior->evidence;
    const CulpritSite *site = evidence->site[position];
    return site && board < evidence->n_boards ? (double)site->by_board[board].passed : 0;
}

/* Each board takes turns between the ends, so that drift falls on both. The turns grow until
 * switches cost little. */
static size_t plan_ends(const LevelStep *step, const SearchRun *idle)
{
    /* If NEW gives nothing, OLD shows whether anything will. */
    if (!step->posterior->sites->len && step->posterior->evidence->n_untestable)
        return step->ends[step->ends[0] != step->posterior->evidence->history->old_end];
    double runs[2];
    for (int side = 0; side < 2; side++)
        runs[side] = runs_on_board(step, step->ends[side], idle->board);
    for (int side = 0; side < 2; side++) {
        if (level_step_point(step, step->ends[side]) != idle->point)
            continue;
        double cost = move_cost(step, idle, step->ends[!side]);
        double lead = runs[!side] < LEVEL_FIRST_RUNS
                          ? 0
                          : fmin(fmax(runs[!side] / 2, cost / 2), RUNS_PER_SWITCH * cost);
        return step->ends[runs[side] < fmax(runs[!side] + lead, LEVEL_FIRST_RUNS) ? side : !side];
    }
    return step->ends[runs[1] + (double)count_running(step, step->ends[1]) <=
                      runs[0] + (double)count_running(step, step->ends[0])];
}

static size_t plan_sample(const LevelStep *step, const SearchRun *idle)
{
    size_t best = NO_POINT;
    double least = INFINITY;
    for (size_t i = 0; i < step->n_samples; i++) {
        size_t position = level_step_sample(step, i);
        if (position == NO_POINT || culprit_testable(step->posterior->evidence, position) == 0 ||
            level_step_runs(step, position) + count_running(step, position) >= step->sample_runs)
            continue;
        double cost = level_step_point(step, position) == idle->point
                          ? -1
                          : (double)count_running(step, position);
        if (cost < least) {
            least = cost;
            best = position;
        }
    }
    return best;
}

/* Other workers count by the squared correlation of their commits' sides with this one's. */
static double crowding(const LevelStep *step, double chance)
{
    double others = 0;
    for (size_t i = 0; i < step->context->search->options.n_workers; i++) {
        size_t position = level_step_position(step, step->context->running[i]);
        if (position == NO_POINT)
            continue;
        double theirs = level_chance_after(step->posterior, position);
        double low = fmin(chance, theirs), high = fmax(chance, theirs);
        others += low * (1 - high) / fmax(high * (1 - low), 1e-12);
    }
    return 1 + CROWDING * others;
}

/* Nats for each run's worth of time, with the best length of stay. */
static double worth_of(const LevelStep *step, const SearchRun *idle, size_t position)
{
    const Search *search = step->context->search;
    double cost = move_cost(step, idle, position),
           chance = level_chance_after(step->posterior, position);
    size_t point = level_step_point(step, position);
    bool is_built = point == idle->point || search_has_built(search, idle->worker, point, false);
    double worth = 0;
    if (step->context->is_exact) {
        bool tells = chance > 1e-9 && chance < 1 - 1e-9 && !count_running(step, position);
        worth = tells ? -(chance * log(chance) + (1 - chance) * log1p(-chance)) / (cost + 1) : 0;
    } else {
        Arrival arrival = point == idle->point ? ARRIVAL_STAYED
                          : is_built           ? ARRIVAL_RETURNED
                                               : ARRIVAL_MOVED;
        LevelProspect prospect = level_prospect(step->posterior, position, idle->board, arrival);
        for (int runs = 1; runs <= LONGEST_STAY; runs *= 2) {
            double rate = level_prospect_gain(&prospect, runs) / (cost + runs);
            if (rate < worth)
                break;
            worth = rate;
        }
        worth *= is_built ? STAY_FAVOUR : 1;
    }
    return worth * culprit_testable(step->posterior->evidence, position) / crowding(step, chance);
}

static size_t plan_location(const LevelStep *step, const SearchRun *idle)
{
    const LevelPosterior *posterior = step->posterior;
    CulpritProbes probes = { 0 };
    culprit_add_probe(&probes, posterior->evidence, level_step_position(step, idle->point));
    level_step_probes(step, &probes);
    for (size_t i = posterior->sites->len; i-- > 0;) {
        size_t position = g_array_index(posterior->sites, LevelSite, i).position;
        if (search_has_built(step->context->search, idle->worker, level_step_point(step, position),
                             false))
            culprit_add_probe(&probes, posterior->evidence, position);
    }
    size_t best = NO_POINT;
    double best_worth = 0;
    for (size_t i = 0; i < probes.count; i++) {
        double worth = worth_of(step, idle, probes.position[i]);
        if (worth > best_worth) {
            best = probes.position[i];
            best_worth = worth;
        }
    }
    return best;
}

static LevelGuess guess_exact(const LevelPosterior *posterior, const size_t positions[2])
{
    double older = level_site(posterior, positions[0])->first;
    double gap = level_site(posterior, positions[1])->first - older;
    return (LevelGuess){ older + gap / 2, gap, .noise = fabs(gap) / 10 };
}

static size_t next_block(const LevelStep *step, SearchRun *idle)
{
    const LevelContext *context = step->context;
    ConfirmedPair pair = level_step_confirmation(step);
    const size_t positions[] = { level_step_position(step, pair.points[0]),
                                 level_step_position(step, pair.points[1]) };
    idle->clean_build = true;
    for (int side = 0; side < 2; side++)
        if (!level_site(step->posterior, positions[side]))
            return pair.points[side];
    ConfirmationWish wish = confirmation_wish(&pair);
    if (context->options.every_step)
        wish.share = confirmation_share(context->confirmation);
    wish.levels = context->is_exact ? guess_exact(step->posterior, positions)
                                    : level_guess(step->posterior, positions, idle->board);
    return confirmation_start(context->confirmation, &wish, idle);
}

/* A board's level must be known before its runs say anything of a commit. */
static bool is_new_board(const LevelStep *step, size_t board)
{
    const CulpritEvidence *evidence = step->posterior->evidence;
    return board >= evidence->n_boards || !evidence->by_board[board].passed;
}

size_t level_step_next(LevelStep *step, SearchRun *idle)
{
    size_t position = NO_POINT;
    bool needs_ends = step->need == LEVEL_NEEDS_ENDS || is_new_board(step, idle->board);
    if (!needs_ends && step->need == LEVEL_NEEDS_CONFIRMATION)
        return next_block(step, idle);
    if (!needs_ends && step->need == LEVEL_NEEDS_REPEAT)
        position = count_running(step, step->odd) ? NO_POINT : step->odd;
    else if (!needs_ends)
        position =
            step->need == LEVEL_NEEDS_SAMPLES ? plan_sample(step, idle) : plan_location(step, idle);
    if (position == NO_POINT && !needs_ends && step->context->search->n_busy)
        return NO_POINT;
    /* Stale builds of the ends could hide a change, so those are clean. */
    size_t point = level_step_point(step, position == NO_POINT ? plan_ends(step, idle) : position);
    idle->clean_build =
        position == NO_POINT ||
        search_wants_clean_build(
            step->context->search, idle->worker, point,
            culprit_belief_finalist(&step->posterior->belief, point - step->first), 0);
    return point;
}
