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

bool culprit_outweighs(const CulpritBelief *belief, size_t group, size_t other)
{
    double mass = belief->shares[group].mass, other_mass = belief->shares[other].mass;
    if (mass != other_mass)
        return mass > other_mass;
    return culprit_group(belief->evidence, group)->heaviest <
           culprit_group(belief->evidence, other)->heaviest;
}

double culprit_odd_boards_alone(const CulpritBelief *belief)
{
    double fit = 0;
    for (size_t board = 0; board < belief->evidence->n_boards; board++)
        if (belief->is_odd[board])
            fit += culprit_fit_plain(belief->evidence->by_board[board]);
    return fit;
}

static double fit_rough(const CulpritBelief *belief, size_t group)
{
    return belief->rough ? rough_fit(belief->rough, group, NULL) + belief->rough_offset : -INFINITY;
}

/* Leaves each group's log posterior, unscaled, in `mass`, and returns the largest. */
static double fit_groups(CulpritBelief *belief, double offset)
{
    const CulpritEvidence *evidence = belief->evidence;
    double leader = -INFINITY, largest = -INFINITY;
    for (size_t i = 0; i < evidence->groups->len; i++) {
        const CulpritGroup *group = culprit_group(evidence, i);
        CulpritShare *share = &belief->shares[i];
        share->after = culprit_pool(belief, group->after);
        share->odd_boards = culprit_odd_boards_fit(belief, group);
        share->mass = culprit_best_fit(share->after) +
                      culprit_best_fit(counts_minus(belief->pooled, share->after)) +
                      share->odd_boards + offset;
        share->mass = MAX(share->mass, fit_rough(belief, i) + PRIORS_DIFFER) + log(group->weight);
        leader = MAX(leader, share->mass);
    }
    for (size_t i = 0; i < evidence->groups->len; i++) {
        const CulpritGroup *group = culprit_group(evidence, i);
        CulpritShare *share = &belief->shares[i];
        if (share->mass <= leader - HOPELESS) {
            share->mass = -INFINITY;
            share->calm = 1;
            continue;
        }
        double calm = culprit_fit_share(share, group, belief->pooled) + share->odd_boards + offset;
        double either = culprit_log_add(calm, fit_rough(belief, i));
        share->calm = exp(calm - either);
        share->mass = either + log(group->weight);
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
    double offset = log(CALM_PRIOR) + culprit_odd_boards_alone(belief);
    double largest = fit_groups(belief, offset), total = 0;
    for (size_t i = 0; i < n_groups; i++)
        total += belief->shares[i].mass = exp(belief->shares[i].mass - largest);
    belief->calm = 0;
    for (size_t i = 0; i < n_groups; i++)
        belief->calm += belief->shares[i].calm * (belief->shares[i].mass /= total);
    find_leaders(belief);

    double change = largest + log(total);
    double calm_steady = culprit_fit_steady(belief->pooled, &belief->steady_rate) + offset;
    double rough_steady = fit_rough(belief, ROUGH_STEADY);
    double steady = culprit_log_add(calm_steady, rough_steady);
    belief->steady_calm = exp(calm_steady - steady);
    belief->log_calm = culprit_log_add(change + log(belief->calm), calm_steady);
    belief->log_rough = culprit_log_add(change + log(MAX(1 - belief->calm, 0)), rough_steady);

    /* After very many runs, two grid rates can beat one just because no grid rate is right. */
    const CulpritShare *top = &belief->shares[belief->top];
    double off_grid = culprit_fit_apart(top->after, belief->pooled) + top->odd_boards +
                      log(culprit_group(belief->evidence, belief->top)->weight / top->mass);
    belief->log_change = MIN(change - steady, off_grid + PRIORS_DIFFER);
}

static void scale_spread(const CulpritSpread *from, double factor, CulpritSpread *to)
{
    *to = (CulpritSpread){ .last = CULPRIT_GRID - 1 };
    for (int i = from->first; i <= from->last; i++)
        to->mass[i] = factor * from->mass[i];
}

void culprit_predict(const CulpritBelief *belief, size_t group, size_t board,
                     CulpritSpread rates[2][2])
{
    const CulpritEvidence *evidence = belief->evidence;
    CulpritShare own;
    const CulpritShare *share = group == ROUGH_STEADY ? &own : &belief->shares[group];
    double calm = group == ROUGH_STEADY ? belief->steady_calm : share->calm;
    /* The pool's rates say nothing of what an odd board will show. */
    if (group == ROUGH_STEADY) {
        culprit_fit_steady(belief->is_odd[board] ? evidence->by_board[board] : belief->pooled,
                           &own.before_rate);
        own.after_rate = own.before_rate;
    } else if (belief->is_odd[board]) {
        own.after = culprit_group(evidence, group)->after[board];
        culprit_fit_share(&own, culprit_group(evidence, group), evidence->by_board[board]);
        share = &own;
    }
    for (int moves = 0; moves < 2; moves++) {
        scale_spread(&share->before_rate, calm, &rates[moves][0]);
        scale_spread(&share->after_rate, calm, &rates[moves][1]);
    }
    if (belief->rough)
        rough_predict(belief->rough, group, board, 1 - calm, rates);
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

void culprit_belief_forget_rig(CulpritBelief *belief, const CulpritEvidence *evidence)
{
    const RoughRig *rough = g_steal_pointer(&belief->rough);
    culprit_belief_update(belief, evidence);
    double log_rough = rough_fit(rough, ROUGH_STEADY, NULL);
    for (size_t i = 0; i < evidence->groups->len; i++)
        log_rough = culprit_log_add(log_rough, rough_fit(rough, i, NULL) +
                                                   log(culprit_group(evidence, i)->weight));
    belief->rough_offset = belief->log_calm - log_rough + log((1 - CALM_PRIOR) / CALM_PRIOR);
    belief->rough = rough;
}

void culprit_belief_clear(CulpritBelief *belief)
{
    g_free(belief->is_odd);
    g_free(belief->shares);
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
