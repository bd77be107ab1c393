/* The main phase: the most information about the culprit for each unit of rig time. */
#include "stats/search/builders.h"
#include "stats/search/culprit/gain.h"
#include "stats/search/culprit/plan.h"
#include "stats/search/culprit/probes.h"

#include <math.h>

/* No other batch size betters the last best one by more than this. */
#define BATCH_SLACK 1.3
/* Nats a run. Below this, no commit that can be run tells the remaining hypotheses apart. */
#define NOTHING_TO_LEARN 1e-10

enum { MOST_KEPT = 8 };

typedef struct {
    size_t position;
    const double *cut;
    double testable;
    double crowd; /* other workers on the same question */
    double cost;  /* of moving there */
} ProbeOption;

typedef struct {
    CulpritForecast *forecast;
    const CulpritTuning *tuning;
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

typedef struct {
    size_t position;
    double imbalance;
} KeptProbe;

static int most_balanced_first(const void *a, const void *b)
{
    double gap = ((const KeptProbe *)a)->imbalance - ((const KeptProbe *)b)->imbalance;
    return (gap > 0) - (gap < 0);
}

/* The shared builds that split the posterior most evenly. */
static void add_kept(const CulpritPlanner *planner, CulpritForecast *forecast, bool or_coming,
                     CulpritProbes *probes)
{
    const CulpritEvidence *evidence = planner->belief->evidence;
    g_autoptr(GArray) points = search_shared_points(planner->search, or_coming);
    g_autoptr(GArray) kept = g_array_new(false, false, sizeof(KeptProbe));
    for (size_t i = 0; i < points->len; i++) {
        size_t position = evidence->history->position[g_array_index(points, size_t, i)];
        double chance = culprit_cut_chance(forecast, culprit_forecast_cut(forecast, position));
        g_array_append_val(kept, ((KeptProbe){ position, fabs(chance - 0.5) }));
    }
    g_array_sort(kept, most_balanced_first);
    for (size_t i = 0; i < MIN(kept->len, MOST_KEPT); i++)
        culprit_add_probe(probes, evidence, g_array_index(kept, KeptProbe, i).position);
}

/* Which commits a worker may turn to. */
typedef enum { REACH_KEPT, REACH_COMING, REACH_ALL } Reach;

/* The idle worker's own position, if it has one, comes first. */
static void list_options(const CulpritPlanner *planner, CulpritWorker idle, Reach reach,
                         ProbeOptions *choice)
{
    const CulpritEvidence *evidence = planner->belief->evidence;
    CulpritProbes probes = { 0 };
    culprit_add_probe(&probes, evidence, idle.position);
    add_kept(planner, choice->forecast, reach >= REACH_COMING, &probes);
    if (reach == REACH_ALL)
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
}

static Move best_move(const ProbeOptions *choice, int batch)
{
    Move best = { NO_POINT, -1 };
    for (const ProbeOption *option = choice->options; option < choice->options + choice->count;
         option++) {
        double gain = option->testable * culprit_gain(choice->forecast, option->cut, batch, true);
        double cost = option->cost + 1 + option->testable * ((1 << batch) - 1);
        if (uncrowded(choice, option) * gain / cost > best.worth)
            best = (Move){ option->position, uncrowded(choice, option) * gain / cost };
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

static double worth_of_staying(const CulpritPlanner *planner, const ProbeOptions *choice,
                               double switch_cost)
{
    const ProbeOption *here = &choice->options[0];
    double per_run = MAX(culprit_gain(choice->forecast, here->cut, 0, false),
                         culprit_gain(choice->forecast, here->cut, planner->batch, false) /
                             (1 << planner->batch));
    /* The favour serves to save switches, so it fades as they become free. */
    double favour = choice->tuning->stay_favour * switch_cost / (switch_cost + 1);
    return uncrowded(choice, here) * per_run * exp(favour);
}

/* NO_POINT if no run within reach is worth LEAST nats a unit of time. */
static size_t choose(CulpritPlanner *planner, CulpritWorker idle, CulpritForecast *forecast,
                     Reach reach, double least)
{
    ProbeOptions choice = { forecast, &planner->options->tuning, .count = 0 };
    list_options(planner, idle, reach, &choice);
    if (choice.count == 0)
        return NO_POINT;
    double switch_cost = MIN(
        search_cost(planner->search, reach == REACH_KEPT ? ARRIVAL_RETURNED : ARRIVAL_MOVED), 1e6);
    double stay = idle.position == NO_POINT ? -1 : worth_of_staying(planner, &choice, switch_cost);
    Move move = best_move(&choice, planner->batch);
    if (stay <= BATCH_SLACK * move.worth)
        move = climb_batches(&choice, move, &planner->batch);
    if (MAX(stay, move.worth) < least / (switch_cost + 1))
        return NO_POINT;
    planner->reflashes = stay < move.worth;
    return planner->reflashes ? move.position : idle.position;
}

bool culprit_is_worth_running(const CulpritPlanner *planner, CulpritWorker idle)
{
    g_autoptr(CulpritForecast) forecast = culprit_forecast_new(planner->belief, idle.board);
    return culprit_gain(forecast, culprit_forecast_cut(forecast, idle.position), 0, false) >=
           planner->options->tuning.worth_running;
}

/* With builders, waiting for a commit would waste the time that it takes to build. */
size_t culprit_plan_location(CulpritPlanner *planner, CulpritWorker idle)
{
    g_autoptr(CulpritForecast) forecast = culprit_forecast_new(planner->belief, idle.board);
    const CulpritTuning *tuning = &planner->options->tuning;
    /* A crowd is no reason to wait. */
    double least = tuning->worth_running / (1 + tuning->crowding * planner->search->n_busy);
    size_t position = NO_POINT;
    for (Reach reach = planner->search->options.n_builders ? REACH_KEPT : REACH_ALL;
         reach <= REACH_ALL && position == NO_POINT; reach++)
        position =
            choose(planner, idle, forecast, reach, reach == REACH_ALL ? NOTHING_TO_LEARN : least);
    return position;
}
