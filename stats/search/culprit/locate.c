/* The main phase: the most information about the culprit for each unit of rig time. */
#include "stats/search/culprit/gain.h"
#include "stats/search/culprit/plan.h"
#include "stats/search/culprit/probes.h"

#include <math.h>

/* No other batch size betters the last best one by more than this. */
#define BATCH_SLACK 1.3
/* Nats a run. Below this, no commit that can be run tells the remaining hypotheses apart. */
#define NOTHING_TO_LEARN 1e-10

typedef struct {
    size_t position;
    const double *cut;
    double testable;
    double crowd;  /* other workers on the same question */
    double cost;   /* of moving there */
    double appeal; /* a factor on the worth of moving there */
} ProbeOption;

typedef struct {
    CulpritForecast *forecast;
    const CulpritTuning *tuning;
    double at_stake; /* 0 to 1: scales the favours, which all serve to save switches */
    ProbeOption options[CULPRIT_MOST_PROBES];
    size_t count;
} ProbeOptions;

typedef struct {
    size_t position;
    double worth; /* nats per unit of rig time */
} Move;

static void count_crowds(const CulpritPlanner *planner, ProbeOptions *choice)
{
    for (size_t worker = 0; worker < planner->options->n_workers; worker++) {
        size_t position = planner->busy[worker].position;
        if (position == NO_POINT)
            continue;
        const double *cut = culprit_forecast_cut(choice->forecast, position);
        for (ProbeOption *option = choice->options; option < choice->options + choice->count;
             option++)
            option->crowd += option->position == position
                                 ? 1
                                 : culprit_overlap(choice->forecast, option->cut, cut);
    }
}

static double uncrowded(const ProbeOptions *choice, const ProbeOption *option)
{
    return 1 / (1 + choice->tuning->crowding * option->crowd);
}

/* Toward 1 if a commit after the culprit gives itself away sooner than one before it; toward -1
 * for the reverse. */
static double decisive_side(const CulpritBelief *belief)
{
    const CulpritShare *top = &belief->shares[belief->top];
    double before = CLAMP(culprit_mean_rate(&top->before_rate), 1e-9, 1 - 1e-9);
    double after = CLAMP(culprit_mean_rate(&top->after_rate), 1e-9, 1 - 1e-9);
    double of_after = culprit_divergence(after, before),
           of_before = culprit_divergence(before, after);
    return (of_after - of_before) / (of_after + of_before + 1e-9);
}

/* The idle worker's own position, if it has one, comes first. */
static void list_options(const CulpritPlanner *planner, CulpritWorker idle, ProbeOptions *choice)
{
    const CulpritEvidence *evidence = planner->belief->evidence;
    CulpritProbes probes = { 0 };
    culprit_add_probe(&probes, evidence, idle.position);
    culprit_list_probes(planner->belief, &probes);
    for (choice->count = 0; choice->count < probes.count; choice->count++) {
        size_t position = probes.position[choice->count];
        choice->options[choice->count] =
            (ProbeOption){ .position = position,
                           .cut = culprit_forecast_cut(choice->forecast, position),
                           .cost = culprit_move_cost(planner, idle, position),
                           .testable = culprit_testable(evidence, position) };
    }
    count_crowds(planner, choice);

    double decisive = decisive_side(planner->belief);
    for (ProbeOption *option = choice->options; option < choice->options + choice->count;
         option++) {
        double lean = 2 * culprit_cut_mass(choice->forecast, option->cut) - 1;
        double favour = choice->tuning->decisive_favour * decisive * lean -
                        choice->tuning->even_favour * lean * lean;
        option->appeal = uncrowded(choice, option) * exp(choice->at_stake * favour);
    }
}

static Move best_move(const ProbeOptions *choice, int batch)
{
    Move best = { NO_POINT, -1 };
    for (const ProbeOption *option = choice->options; option < choice->options + choice->count;
         option++) {
        double gain = option->testable * culprit_gain(choice->forecast, option->cut, batch, true);
        double cost = option->cost + 1 + option->testable * ((1 << batch) - 1);
        if (option->appeal * gain / cost > best.worth)
            best = (Move){ option->position, option->appeal * gain / cost };
    }
    return best;
}

/* Worth has one peak over batch sizes, so climb to it from MOVE, which is at *BATCH. */
static Move climb_batches(const ProbeOptions *choice, Move move, int *batch)
{
    int start = *batch;
    for (int step = 1; step >= -1 && *batch == start; step -= 2) {
        for (int next = start + step; next >= 0 && next < CULPRIT_BATCHES; next += step) {
            Move other = best_move(choice, next);
            if (other.worth <= move.worth)
                break;
            move = other;
            *batch = next;
        }
    }
    return move;
}

static double chance_both_sides_are_noisy(const CulpritBelief *belief)
{
    double chance = 0;
    for (size_t i = 0; i < belief->evidence->groups->len; i++)
        chance += culprit_is_noisy(belief, i) ? belief->shares[i].mass : 0;
    return chance;
}

static double worth_of_staying(const CulpritPlanner *planner, const ProbeOptions *choice,
                               double noisy)
{
    const ProbeOption *here = &choice->options[0];
    double earliness = MIN(culprit_entropy(planner->belief) / 5.0, 1);
    double per_run = MAX(culprit_gain(choice->forecast, here->cut, 0, false),
                         culprit_gain(choice->forecast, here->cut, planner->batch, false) /
                             (1 << planner->batch));
    double favour =
        choice->tuning->stay_favour +
        noisy * (choice->tuning->noisy_stay_favour + choice->tuning->early_stay_favour * earliness);
    double lead =
        culprit_probability(planner->belief, planner->belief->best_group, planner->belief->best);
    favour += choice->tuning->late_stay_favour * lead * lead * log(planner->options->n_workers);
    return uncrowded(choice, here) * per_run * exp(choice->at_stake * favour);
}

size_t culprit_plan_location(CulpritPlanner *planner, CulpritWorker idle)
{
    const CulpritBelief *belief = planner->belief;
    const CulpritTuning *tuning = &planner->options->tuning;
    double noisy = chance_both_sides_are_noisy(belief);
    /* What is learnt of a rough rig's rate does not last. */
    double rate_worth = belief->calm * (tuning->rate_worth + tuning->noisy_rate_worth * noisy);
    g_autoptr(CulpritForecast) forecast = culprit_forecast_new(belief, idle.board, rate_worth);
    double switch_cost = MIN(search_cost(planner->search, ARRIVAL_MOVED), 1e6);
    ProbeOptions choice = { forecast, tuning, .at_stake = switch_cost / (switch_cost + 1) };
    list_options(planner, idle, &choice);
    if (choice.count == 0)
        return NO_POINT;
    double stay = idle.position == NO_POINT ? -1 : worth_of_staying(planner, &choice, noisy);
    Move move = best_move(&choice, planner->batch);
    if (stay <= BATCH_SLACK * move.worth)
        move = climb_batches(&choice, move, &planner->batch);
    if (MAX(stay, move.worth) < NOTHING_TO_LEARN / (switch_cost + 1))
        return NO_POINT;
    planner->reflashes = stay < move.worth;
    return planner->reflashes ? move.position : idle.position;
}
