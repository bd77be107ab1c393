#include "stats/search/subset/choice.h"

#include "stats/search/subset/belief.h"

#include <math.h>
#include <string.h>

/* A set less likely than this to hold every needed test is not worth a run. */
static const double FAIR_CHANCE = 0.02;

enum { PEELS = 20 }; /* each takes off this part of what remains */

/* The candidates come from peeling: start with all suspects, and again and again drop those that
 * are least likely to be needed for what they cost. */
typedef struct {
    const Belief *belief;
    const OrderCosts *costs;
    guint *kept;    /* by group: how many of its first tests remain */
    double *needed; /* by group: the weight of the guesses that fit and name it */
    guint size;
    double cost;
    double chance; /* that what remains holds every needed test */
} Peeling;

static const SuspectGroup *group_at(const Peeling *peeling, guint group)
{
    return &g_array_index(peeling->belief->groups, SuspectGroup, group);
}

/* Brings `chance` and `needed` up to date. */
static void weigh(Peeling *peeling)
{
    const Belief *belief = peeling->belief;
    memset(peeling->needed, 0, belief->groups->len * sizeof *peeling->needed);
    double chance = 0;
    for (guint i = 0; i < belief->guesses->len; i++) {
        const Guess *guess = &g_array_index(belief->guesses, Guess, i);
        const GuessMember *members = &g_array_index(belief->members, GuessMember, guess->first);
        double fit = guess->weight;
        for (guint j = 0; j < guess->size && fit > 0; j++)
            fit *= ((double)peeling->kept[members[j].group] - members[j].rank) /
                   (group_at(peeling, members[j].group)->size - members[j].rank);
        if (fit <= 0)
            continue;
        chance += fit;
        for (guint j = 0; j < guess->size; j++)
            peeling->needed[members[j].group] += fit;
    }
    peeling->chance = chance;
}

static double last_cost(const Peeling *peeling, guint group)
{
    guint last = group_at(peeling, group)->first + peeling->kept[group] - 1;
    return order_test_cost(peeling->costs, peeling->belief->tests[last]);
}

/* Each test bears a share of the start-up, since a set of fewer tests leaves fewer runs to do. */
static guint least_needed_group(const Peeling *peeling, double share)
{
    guint least = 0;
    double least_loss = INFINITY;
    for (guint group = 0; group < peeling->belief->groups->len; group++) {
        if (!peeling->kept[group])
            continue;
        double risk = peeling->needed[group] / peeling->kept[group] / peeling->chance;
        double loss = -log1p(-fmin(risk, 1 - 1e-9)) / (last_cost(peeling, group) + share);
        if (loss < least_loss) {
            least_loss = loss;
            least = group;
        }
    }
    return least;
}

static void peel(Peeling *peeling)
{
    double share = (peeling->costs->start + peeling->costs->victim) / peeling->size;
    guint group = least_needed_group(peeling, share);
    double quota = (peeling->cost + share * peeling->size) / PEELS;
    do {
        double cost = last_cost(peeling, group);
        quota -= cost + share;
        peeling->cost -= cost;
        peeling->kept[group]--;
        peeling->size--;
    } while (quota > 0 && peeling->kept[group]);
}

static double entropy(double p)
{
    return p <= 0 || p >= 1 ? 0 : -p * log2(p) - (1 - p) * log2(1 - p);
}

/* A run pays in two ways: by what it tells, and, if it hits, by making later runs cheaper. */
static double progress_per_cost(const Peeling *peeling, double whole_cost)
{
    double chance = peeling->chance;
    double rate = peeling->belief->rate, overhead = peeling->costs->start + peeling->costs->victim;
    double bits = entropy(rate * chance) - chance * entropy(rate);
    double saving = rate * chance * (whole_cost - peeling->cost);
    return (bits * overhead + saving) / (overhead + peeling->cost);
}

static TestSet *kept_tests(const Peeling *peeling, const guint *kept)
{
    TestSet *set = test_set_new();
    for (guint group = 0; group < peeling->belief->groups->len; group++)
        g_array_append_vals(set, &peeling->belief->tests[group_at(peeling, group)->first],
                            kept[group]);
    test_set_sort(set);
    return set;
}

TestSet *order_choose(const Evidence *evidence, const OrderCosts *costs)
{
    g_autoptr(Belief) belief = belief_new(evidence, costs);
    guint groups = belief->groups->len;
    g_autofree guint *kept = g_new(guint, groups), *best = g_new0(guint, groups);
    g_autofree double *needed = g_new(double, groups);
    double whole_cost = test_set_cost(evidence->suspects, costs), best_progress = 0;
    Peeling peeling = { belief, costs, kept, needed, evidence->suspects->len, whole_cost, 1 };
    for (guint group = 0; group < groups; group++)
        kept[group] = group_at(&peeling, group)->size;

    weigh(&peeling);
    while (peeling.size > 1) {
        peel(&peeling);
        weigh(&peeling);
        if (peeling.chance < FAIR_CHANCE)
            break;
        double progress = progress_per_cost(&peeling, whole_cost);
        if (progress > best_progress) {
            best_progress = progress;
            memcpy(best, kept, groups * sizeof *kept);
        }
    }
    return best_progress > 0 ? kept_tests(&peeling, best) : NULL;
}
