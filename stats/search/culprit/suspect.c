#include "stats/search/culprit/suspect.h"

#include "stats/search/builders.h"
#include "stats/search/culprit/probes.h"

static double chance_at(const CulpritBelief *belief, size_t position)
{
    size_t group = culprit_group_of(belief->evidence, position);
    return group == NO_POINT ? 0 : culprit_probability(belief, group, position);
}

double culprit_belief_finalist(const CulpritBelief *belief, size_t commit)
{
    const CulpritHistory *history = belief->evidence->history;
    size_t position = history->position[commit], best = belief->best;
    /* Of its children, only the next in line and the likeliest candidate are looked at. */
    const size_t children[] = { position + 1, best == position + 1 ? NO_POINT : best };
    double chance = chance_at(belief, position);
    for (size_t i = 0; i < G_N_ELEMENTS(children) && children[i] < history->n; i++)
        for (size_t edge = history->parent_start[children[i]];
             edge < history->parent_start[children[i] + 1]; edge++)
            chance += history->parents[edge] == position ? chance_at(belief, children[i]) : 0;
    return chance;
}

static size_t testable_or(const CulpritBelief *belief, size_t position, size_t stand_in)
{
    bool is_testable = position != NO_POINT && culprit_testable(belief->evidence, position) > 0;
    position = is_testable ? position : stand_in;
    return position == NO_POINT ? NO_POINT : belief->evidence->history->commit[position];
}

CulpritSuspect culprit_belief_suspect(const CulpritBelief *belief)
{
    const CulpritHistory *history = belief->evidence->history;
    CulpritSuspect suspect = { culprit_probability(belief, belief->best_group, belief->best),
                               .commit = NO_POINT };
    if (suspect.probability <= 0.5)
        return suspect;
    size_t first = history->parent_start[belief->best];
    size_t count = MIN(history->parent_start[belief->best + 1] - first, CULPRIT_MOST_PARENTS);
    size_t with = NO_POINT, without = NO_POINT;
    if (belief->evidence->n_untestable || !count) {
        with = culprit_nearest_on(belief, 1);
        without = culprit_nearest_on(belief, 0);
    }
    /* The first commit of a branch that forked before OLD has no parent in the graph. */
    for (size_t i = 0; i < MAX(count, 1); i++) {
        size_t parent =
            testable_or(belief, count ? history->parents[first + i] : NO_POINT, without);
        if (parent != NO_POINT)
            suspect.parents[suspect.n_parents++] = parent;
    }
    suspect.commit = suspect.n_parents ? testable_or(belief, belief->best, with) : NO_POINT;
    return suspect;
}

void culprit_suspect_wish(const Search *search, const CulpritSuspect *suspect, size_t rival,
                          BuildWish *wish)
{
    for (size_t i = 0; suspect->commit != NO_POINT && i <= suspect->n_parents; i++)
        search_weigh_build(search, wish, rival,
                           (SearchBuild){ i ? suspect->parents[i - 1] : suspect->commit, true },
                           suspect->probability);
}

ConfirmedPair culprit_suspect_runs(const CulpritSuspect *suspect, const Confirmation *confirmation,
                                   double alpha)
{
    ConfirmedPair weakest = { { NO_POINT, NO_POINT }, .p = 1, .rebuilt_p = 1 };
    for (size_t i = 0; suspect->commit != NO_POINT && i < suspect->n_parents; i++) {
        ConfirmedPair pair =
            confirmation_result(confirmation, suspect->parents[i], suspect->commit);
        bool both_hold = MAX(pair.p, weakest.p) <= alpha;
        if (i == 0 || (both_hold ? pair.rebuilt_p > weakest.rebuilt_p : pair.p > weakest.p))
            weakest = pair;
    }
    return weakest;
}

bool culprit_suspect_is_due(const Search *search, const CulpritSuspect *suspect, double confidence,
                            double early)
{
    return suspect->probability >= confidence - early / (1 + search_return_cost(search));
}
