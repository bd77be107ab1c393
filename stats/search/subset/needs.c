#include "stats/search/subset/needs.h"

#include <math.h>
#include <stdint.h>

enum {
    REMEMBERED = 64,     /* sets of each kind */
    MOST_PAIRS = 200000, /* of the nearest items */
};

/* The prior chance that an item needs its neighbour. It falls with the distance. */
static const double NEEDS_NEIGHBOUR = 0.03;
/* Each broken set that a pair explains makes it this many times as likely. */
static const double EXPLAINING = 2.5;
static const double NEGLIGIBLE = 1e-4, AT_MOST = 0.98;

typedef struct {
    guint item, needed;
    uint64_t explains; /* a bit for each broken set */
    double prior, chance;
} NeedPair;

struct Needs {
    guint n_items;
    GArray *pairs;
};

/* By item: a bit for each of the latest sets that has it. */
static uint64_t *memberships(guint n_items, const GPtrArray *sets)
{
    uint64_t *masks = g_new0(uint64_t, n_items);
    for (guint bit = 0; bit < MIN(sets->len, REMEMBERED); bit++) {
        const TestSet *set = sets->pdata[sets->len - 1 - bit];
        for (guint i = 0; i < set->len; i++)
            masks[test_set_at(set, i)] |= UINT64_C(1) << bit;
    }
    return masks;
}

static GArray *possible_pairs(guint n_items, const GPtrArray *built, const GPtrArray *broken)
{
    g_autofree uint64_t *in_built = memberships(n_items, built);
    g_autofree uint64_t *in_broken = memberships(n_items, broken);
    GArray *pairs = g_array_new(false, false, sizeof(NeedPair));
    guint reach = MAX(MOST_PAIRS / 2 / n_items, 1);
    for (guint item = 0; item < n_items; item++)
        for (guint other = item - MIN(item, reach); other < MIN(item + reach + 1, n_items); other++)
            if (other != item && !(in_built[item] & ~in_built[other]))
                g_array_append_vals(
                    pairs,
                    &(NeedPair){ item, other, in_broken[item] & ~in_broken[other],
                                 .prior = NEEDS_NEIGHBOUR / sqrt(fabs((double)item - other)) /
                                          fmax(sqrt(n_items / 8.0), 1) },
                    1);
    return pairs;
}

static double blame_of(const NeedPair *pair)
{
    return pair->prior * pow(EXPLAINING, __builtin_popcountll(pair->explains));
}

/* Each broken set shares its blame out among the pairs that explain it. */
Needs *needs_learn(guint n_items, const GPtrArray *built, const GPtrArray *broken)
{
    g_autoptr(GArray) possible = possible_pairs(n_items, built, broken);
    NeedPair *first = (NeedPair *)(void *)possible->data;
    double totals[REMEMBERED] = { 0 };
    for (guint i = 0; i < possible->len; i++) {
        double blame = first[i].explains ? blame_of(&first[i]) : 0;
        for (uint64_t rest = first[i].explains; rest; rest &= rest - 1)
            totals[__builtin_ctzll(rest)] += blame;
    }
    Needs *needs = g_new(Needs, 1);
    *needs = (Needs){ n_items, g_array_new(false, false, sizeof(NeedPair)) };
    for (guint i = 0; i < possible->len; i++) {
        NeedPair *pair = &first[i];
        double least = INFINITY;
        for (uint64_t rest = pair->explains; rest; rest &= rest - 1)
            least = fmin(least, totals[__builtin_ctzll(rest)]);
        double unblamed = pair->prior / fmax(n_items / 16.0, 1);
        pair->chance = fmin(unblamed + (pair->explains ? blame_of(pair) / least : 0), AT_MOST);
        if (pair->chance >= NEGLIGIBLE)
            g_array_append_vals(needs->pairs, pair, 1);
    }
    return needs;
}

void needs_free(Needs *needs)
{
    g_array_unref(needs->pairs);
    g_free(needs);
}

double needs_chance_to_build(const Needs *needs, const TestSet *set)
{
    g_autofree bool *has = test_set_to_flags(set, needs->n_items);
    double chance = 1;
    for (guint i = 0; i < needs->pairs->len; i++) {
        const NeedPair *pair = &g_array_index(needs->pairs, NeedPair, i);
        if (has[pair->item] && !has[pair->needed])
            chance *= 1 - pair->chance;
    }
    return chance;
}

TestSet *needs_mend(const Needs *needs, const TestSet *set, const TestSet *within, double least)
{
    g_autofree bool *has = test_set_to_flags(set, needs->n_items);
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (guint i = 0; i < needs->pairs->len; i++) {
            const NeedPair *pair = &g_array_index(needs->pairs, NeedPair, i);
            if (pair->chance < least || !has[pair->item] || has[pair->needed] ||
                (within && !test_set_has(within, pair->needed)))
                continue;
            has[within ? pair->needed : pair->item] = within;
            has_changed = true;
        }
    }
    return test_set_from_flags(has, needs->n_items);
}
