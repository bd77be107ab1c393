#include "stats/search/culprit/belief.h"

#include "stats/search/culprit/boards.h"

#include <math.h>

/* A group whose log posterior cannot come this near to the leader's gets no mass. */
#define HOPELESS 13.0
/* The most, in nats, by which the grid's prior may outdo Jeffreys'. */
#define PRIORS_DIFFER 3.0

Counts culprit_pool(const CulpritBelief *belief, const Counts *by_board)
{
    Counts sum = { 0 };
    for (size_t board = 0; board < belief->evidence->n_boards; board++)
        if (!belief->is_odd[board])
            sum = counts_add(sum, by_board[board]);
    return sum;
}

double culprit_probability(const CulpritBelief *belief, size_t group, size_t position)
{
    double share = belief->evidence->history->weight[position] /
                   culprit_group(belief->evidence, group)->weight;
    return belief->shares[group].mass * MIN(share, 1);
}

double culprit_fit_share(CulpritShare *share, const CulpritGroup *group, Counts all)
{
    Counts before = counts_minus(all, share->after);
    if (group->on_old_side)
        return culprit_fit_change(share->after, before, &share->after_rate, &share->before_rate);
    return culprit_fit_change(before, share->after, &share->before_rate, &share->after_rate);
}

bool culprit_is_noisy(const CulpritBelief *belief, size_t group)
{
    Counts after = belief->shares[group].after, before = counts_minus(belief->pooled, after);
    return after.failed && after.passed && before.failed && before.passed;
}

bool culprit_outweighs(const CulpritBelief *belief, size_t group, size_t other)
{
    double mass = belief->shares[group].mass, other_mass = belief->shares[other].mass;
    if (mass != other_mass)
        return mass > other_mass;
    return culprit_group(belief->evidence, group)->heaviest <
           culprit_group(belief->evidence, other)->heaviest;
}

static double fit_group(CulpritBelief *belief, size_t index)
{
    const CulpritGroup *group = culprit_group(belief->evidence, index);
    CulpritShare *share = &belief->shares[index];
    return culprit_fit_share(share, group, belief->pooled) + share->odd_boards + log(group->weight);
}

/* Leaves each group's log posterior, unscaled, in `mass`, and returns the largest. */
static double fit_groups(CulpritBelief *belief)
{
    const CulpritEvidence *evidence = belief->evidence;
    size_t leader = 0;
    for (size_t i = 0; i < evidence->groups->len; i++) {
        const CulpritGroup *group = culprit_group(evidence, i);
        CulpritShare *share = &belief->shares[i];
        share->after = culprit_pool(belief, group->after);
        share->odd_boards = culprit_odd_boards_fit(belief, group);
        share->mass = culprit_best_fit(share->after) +
                      culprit_best_fit(counts_minus(belief->pooled, share->after)) +
                      share->odd_boards + log(group->weight);
        if (share->mass > belief->shares[leader].mass)
            leader = i;
    }
    double cutoff = belief->shares[leader].mass - HOPELESS, largest = -INFINITY;
    for (size_t i = 0; i < evidence->groups->len; i++) {
        CulpritShare *share = &belief->shares[i];
        share->mass = share->mass > cutoff ? fit_group(belief, i) : -INFINITY;
        largest = MAX(largest, share->mass);
    }
    return largest;
}

static void find_leaders(CulpritBelief *belief)
{
    double best = -1;
    belief->top = 0;
    for (size_t i = 0; i < belief->evidence->groups->len; i++) {
        size_t heaviest = culprit_group(belief->evidence, i)->heaviest;
        double probability = culprit_probability(belief, i, heaviest);
        /* Ties go by position here too, whatever the rounding. */
        if (probability > best * (heaviest < belief->best ? 1 - 1e-9 : 1 + 1e-9)) {
            best = probability;
            belief->best = heaviest;
            belief->best_group = i;
        }
        if (culprit_outweighs(belief, i, belief->top))
            belief->top = i;
    }
}

static void weigh_groups(CulpritBelief *belief)
{
    size_t n_groups = belief->evidence->groups->len;
    belief->pooled = culprit_pool(belief, belief->evidence->by_board);
    double largest = fit_groups(belief), total = 0;
    for (size_t i = 0; i < n_groups; i++)
        total += belief->shares[i].mass = exp(belief->shares[i].mass - largest);
    for (size_t i = 0; i < n_groups; i++)
        belief->shares[i].mass /= total;
    belief->log_change =
        largest + log(total) - culprit_fit_steady(belief->pooled, &belief->steady_rate);
    find_leaders(belief);

    /* After very many runs, two grid rates can beat one just because no grid rate is right. */
    const CulpritShare *top = &belief->shares[belief->top];
    double off_grid = culprit_fit_apart(top->after, belief->pooled) + top->odd_boards +
                      log(culprit_group(belief->evidence, belief->top)->weight / top->mass);
    belief->log_change = MIN(belief->log_change, off_grid + PRIORS_DIFFER);
}

void culprit_belief_update(CulpritBelief *belief, const CulpritEvidence *evidence)
{
    belief->evidence = evidence;
    if (belief->capacity < evidence->groups->len) {
        belief->capacity = 2 * evidence->groups->len;
        belief->shares = g_renew(CulpritShare, belief->shares, belief->capacity);
    }
    g_free(belief->is_odd);
    belief->is_odd = g_new0(bool, evidence->n_boards);
    do
        weigh_groups(belief);
    while (culprit_mark_odd_board(belief));
}

void culprit_belief_clear(CulpritBelief *belief)
{
    g_free(belief->is_odd);
    g_free(belief->shares);
    *belief = (CulpritBelief){ 0 };
}

double culprit_entropy(const CulpritBelief *belief)
{
    const CulpritEvidence *evidence = belief->evidence;
    double entropy = 0;
    for (size_t i = 0; i < evidence->groups->len; i++) {
        double each = culprit_probability(belief, i, culprit_group(evidence, i)->heaviest);
        if (each > 0)
            entropy -= belief->shares[i].mass * log(each);
    }
    return entropy;
}

static double source_mass(const CulpritBelief *belief, CulpritSource source, size_t group)
{
    return (group == source.group) != source.all_but ? belief->shares[group].mass : 0;
}

/* The candidate at which SEGMENT's weight, counted from its start, passes WEIGHT. */
static size_t candidate_at(const CulpritHistory *history, CulpritSegment segment, double weight)
{
    size_t low = segment.start, high = segment.end - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (culprit_weight_between(history, segment.start, middle + 1) > weight)
            high = middle;
        else
            low = middle + 1;
    }
    return history->weight[low] > 0 ? low : segment.heaviest;
}

bool culprit_quantiles(const CulpritBelief *belief, CulpritSource source, size_t count,
                       size_t *positions)
{
    const CulpritEvidence *evidence = belief->evidence;
    double total = 0, passed = 0;
    for (size_t i = 0; i < evidence->groups->len; i++)
        total += source_mass(belief, source, i);
    size_t found = 0;
    for (size_t i = 0; total > 0 && i < evidence->segments->len; i++) {
        CulpritSegment segment = g_array_index(evidence->segments, CulpritSegment, i);
        double density = source_mass(belief, source, segment.group) /
                         (total * culprit_group(evidence, segment.group)->weight);
        double mass =
            density * culprit_weight_between(evidence->history, segment.start, segment.end);
        for (; found < count && found + 0.5 < (passed + mass) * count; found++)
            positions[found] = candidate_at(evidence->history, segment,
                                            ((found + 0.5) / count - passed) / density);
        passed += mass;
    }
    return found == count;
}
