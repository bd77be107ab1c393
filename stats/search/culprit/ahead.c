/* What to build ahead: the commit that best splits the likeliest gap between built ones. */
#include "stats/search/builders.h"
#include "stats/search/culprit/gain.h"
#include "stats/search/culprit/plan.h"
#include "stats/search/culprit/probes.h"
#include "stats/search/culprit/suspect.h"

#include <math.h>

/* Nats. A build that splits off less is not worth a builder's work. */
static const double LEAST_WORTH = 0.01;

/* The chance that a commit has the culprit. */
static double chance_at(void *forecast, size_t position)
{
    return culprit_cut_chance(forecast, culprit_forecast_cut(forecast, position));
}

static double plogp(double chance)
{
    return chance > 0 ? chance * log(chance) : 0;
}

/* What a commit could tell that the built ones cannot. Each is placed by that chance alone, which
 * is exact on a line of commits. */
static double split_worth(const GArray *built, double chance)
{
    double below = 0, above = 1;
    for (size_t i = 0; i < built->len; i++) {
        double other = g_array_index(built, double, i);
        below = other <= chance ? MAX(below, other) : below;
        above = other >= chance ? MIN(above, other) : above;
    }
    return plogp(above - below) - plogp(chance - below) - plogp(above - chance);
}

BuildWish culprit_belief_build(const Search *search, const CulpritBelief *belief, size_t first,
                               CulpritChance chance, size_t rival)
{
    const CulpritEvidence *evidence = belief->evidence;
    const CulpritHistory *history = evidence->history;
    g_autoptr(GArray) points = search_shared_points(search, true);
    g_autoptr(GArray) built = g_array_new(false, false, sizeof(double));
    for (size_t i = 0; i < points->len; i++) {
        size_t commit = g_array_index(points, size_t, i) - first;
        if (commit < history->n)
            g_array_append_vals(built,
                                &(double){ chance.at(chance.self, history->position[commit]) }, 1);
    }
    BuildWish wish = { { .point = NO_POINT }, .worth = LEAST_WORTH };
    if (rival != NO_POINT && rival - first < history->n)
        wish.rival_worth =
            split_worth(built, chance.at(chance.self, history->position[rival - first]));
    CulpritProbes probes = { 0 };
    culprit_list_probes(belief, &probes);
    for (size_t i = 0; i < probes.count; i++) {
        size_t position = probes.position[i];
        SearchBuild build = { .point = first + history->commit[position] };
        double worth = culprit_testable(evidence, position) *
                       split_worth(built, chance.at(chance.self, position));
        if (worth > wish.worth && search_lacks_build(search, build)) {
            wish.build = build;
            wish.worth = worth;
        }
    }
    return wish;
}

BuildWish culprit_plan_build(const CulpritPlanner *planner, size_t rival)
{
    g_autoptr(CulpritForecast) forecast = culprit_forecast_new(planner->belief, 0);
    return culprit_belief_build(planner->search, planner->belief, 0,
                                (CulpritChance){ chance_at, forecast }, rival);
}
