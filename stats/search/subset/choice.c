#include "stats/search/subset/choice.h"

#include "stats/search/subset/belief.h"

#include <math.h>
#include <string.h>

/* A set less likely than this to hold every needed test is not worth a run. */
static const double FAIR_CHANCE = 0.02;

enum { DROP_DIVISOR = 20 }; /* each step drops this part of the cost that remains */

/* The sets considered start with all suspects, and again and again drop those that
 * are least likely to be needed for what they cost. */
typedef struct {
    const OrderBelief *belief;
    const OrderCosts *costs;
    guint *kept;    /* by group: how many of its first tests remain */
    double *needed; /* by group: the weight of the guesses that fit and name it */
    guint size;
    double cost;
    double chance; /* that what remains holds every needed test */
} CandidateSet;

static const SuspectGroup *group_at(const CandidateSet *candidate, guint group)
{
    return &g_array_index(candidate->belief->groups, SuspectGroup, group);
}

/* Brings `chance` and `needed` up to date. */
static void weigh(CandidateSet *candidate)
{
    const OrderBelief *belief = candidate->belief;
    memset(candidate->needed, 0, belief->groups->len * sizeof *candidate->needed);
    double chance = 0;
    for (guint i = 0; i < belief->guesses->len; i++) {
        const Guess *guess = &g_array_index(belief->guesses, Guess, i);
        const GuessMember *members = &g_array_index(belief->members, GuessMember, guess->first);
        double fit = guess->weight;
        for (guint j = 0; j < guess->size && fit > 0; j++)
            fit *= ((double)candidate->kept[members[j].group] - members[j].rank) /
                   (group_at(candidate, members[j].group)->size - members[j].rank);
        if (fit <= 0)
            continue;
        chance += fit;
        for (guint j = 0; j < guess->size; j++)
            candidate->needed[members[j].group] += fit;
    }
    candidate->chance = chance;
}

static double last_cost(const CandidateSet *candidate, guint group)
{
    guint last = group_at(candidate, group)->first + candidate->kept[group] - 1;
    return order_test_cost(candidate->costs, candidate->belief->tests[last]);
}

/* Each test bears a share of the start-up, since a set of fewer tests leaves fewer runs to do. */
static guint least_needed_group(const CandidateSet *candidate, double share)
{
    guint least = 0;
    double least_loss = INFINITY;
    for (guint group = 0; group < candidate->belief->groups->len; group++) {
        if (!candidate->kept[group])
            continue;
        double risk = candidate->needed[group] / candidate->kept[group] / candidate->chance;
        double loss = -log1p(-fmin(risk, 1 - 1e-9)) / (last_cost(candidate, group) + share);
        if (loss < least_loss) {
            least_loss = loss;
            least = group;
        }
    }
    return least;
}

static void drop_least_needed(CandidateSet *candidate)
{
    double share = (candidate->costs->start + candidate->costs->victim) / candidate->size;
    guint group = least_needed_group(candidate, share);
    double quota = (candidate->cost + share * candidate->size) / DROP_DIVISOR;
    do {
        double cost = last_cost(candidate, group);
        quota -= cost + share;
        candidate->cost -= cost;
        candidate->kept[group]--;
        candidate->size--;
    } while (quota > 0 && candidate->kept[group]);
}

static double entropy(double p)
{
    return p <= 0 || p >= 1 ? 0 : -p * log2(p) - (1 - p) * log2(1 - p);
}

/* A run pays in two ways: by what it tells, and, if it hits, by making later runs cheaper. */
static double progress_per_cost(const CandidateSet *candidate, double whole_cost)
{
    double chance = candidate->chance;
    double rate = candidate->belief->rate,
           overhead = candidate->costs->start + candidate->costs->victim;
    double bits = entropy(rate * chance) - chance * entropy(rate);
    double saving = rate * chance * (whole_cost - candidate->cost);
    return (bits * overhead + saving) / (overhead + candidate->cost);
}

static TestSet *kept_tests(const CandidateSet *candidate, const guint *kept)
{
    TestSet *set = test_set_new();
    for (guint group = 0; group < candidate->belief->groups->len; group++)
        g_array_append_vals(set, &candidate->belief->tests[group_at(candidate, group)->first],
                            kept[group]);
    test_set_sort(set);
    return set;
}

TestSet *order_choose(const OrderEvidence *evidence, const OrderCosts *costs)
{
    g_autoptr(OrderBelief) belief = belief_new(evidence, costs);
    guint groups = belief->groups->len;
    g_autofree guint *kept = g_new(guint, groups), *best = g_new0(guint, groups);
    g_autofree double *needed = g_new(double, groups);
    double whole_cost = test_set_cost(evidence->suspects, costs), best_progress = 0;
    CandidateSet candidate = {
        belief, costs, kept, needed, evidence->suspects->len, whole_cost, 1
    };
    for (guint group = 0; group < groups; group++)
        kept[group] = group_at(&candidate, group)->size;

    weigh(&candidate);
    while (candidate.size > 1) {
        drop_least_needed(&candidate);
        weigh(&candidate);
        if (candidate.chance < FAIR_CHANCE)
            break;
        double progress = progress_per_cost(&candidate, whole_cost);
        if (progress > best_progress) {
            best_progress = progress;
            memcpy(best, kept, groups * sizeof *kept);
        }
    }
    return best_progress > 0 ? kept_tests(&candidate, best) : NULL;
}

void order_rate_sets(const OrderEvidence *evidence, const OrderCosts *costs, const GPtrArray *sets,
                     double *progress)
{
    g_autoptr(OrderBelief) belief = belief_new(evidence, costs);
    guint groups = belief->groups->len;
    g_autofree guint *kept = g_new(guint, groups);
    g_autofree double *needed = g_new(double, groups);
    for (guint i = 0; i < sets->len; i++) {
        const TestSet *set = sets->pdata[i];
        CandidateSet candidate = { belief, costs, kept, needed, set->len, test_set_cost(set, costs),
                                   1 };
        for (guint group = 0; group < groups; group++) {
            const SuspectGroup *own = group_at(&candidate, group);
            kept[group] = 0;
            for (guint member = own->first; member < own->first + own->size; member++)
                kept[group] += test_set_has(set, belief->tests[member]);
        }
        weigh(&candidate);
        progress[i] = progress_per_cost(&candidate, test_set_cost(evidence->suspects, costs));
    }
}
