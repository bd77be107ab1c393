#include "stats/search/subset/belief.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    MISS_WORDS = 8, /* the latest 512 misses guide the choice */
    WARM_UP = 100,  /* guesses thrown away */
    GUESSES = 600,
    MOVES_PER_GUESS = 6,
};

/* The misses that a test took part in. */
typedef struct {
    uint64_t words[MISS_WORDS];
} MissMask;

typedef struct {
    MissMask mask;
    int cost_class;
    guint test;
} Suspect;

/* A Metropolis chain over guesses. */
typedef struct {
    const OrderEvidence *evidence;
    OrderBelief *belief;
    GRand *random;
    guint words;
    MissMask *masks;        /* by group */
    guint *taken;           /* by group: members of the guess */
    double *log_likelihood; /* by number of misses that cover the guess */
    double *rate;           /* likewise */
    guint *guess;           /* groups */
    guint size, covering;
    bool moved;
} MarkovChain;

static int compare_suspects(const void *a, const void *b)
{
    const Suspect *left = a, *right = b;
    int by_mask = memcmp(&left->mask, &right->mask, sizeof left->mask);
    if (by_mask)
        return by_mask;
    if (left->cost_class != right->cost_class)
        return left->cost_class - right->cost_class;
    return left->test < right->test ? 1 : -1;
}

static Suspect *sorted_suspects(const OrderEvidence *evidence, guint misses,
                                const OrderCosts *costs)
{
    const TestSet *set = evidence->suspects;
    Suspect *suspects = g_new0(Suspect, set->len);
    double mean = test_set_cost(set, costs) / set->len;
    for (guint i = 0; i < set->len; i++) {
        suspects[i].test = test_set_at(set, i);
        /* Coarse, so that jitter does not part neighbours, which often share fixtures. */
        suspects[i].cost_class =
            ilogb(fmax(2 * order_test_cost(costs, suspects[i].test) / mean, 1.5) / 1.5);
    }
    for (guint bit = 0; bit < misses; bit++) {
        const TestSet *miss = evidence->misses->pdata[evidence->misses->len - 1 - bit];
        for (guint i = 0, j = 0; j < miss->len; i++) {
            if (suspects[i].test == test_set_at(miss, j)) {
                suspects[i].mask.words[bit / 64] |= UINT64_C(1) << (bit % 64);
                j++;
            }
        }
    }
    qsort(suspects, set->len, sizeof *suspects, compare_suspects);
    return suspects;
}

static SuspectGroup *group_at(const MarkovChain *chain, guint group)
{
    return &g_array_index(chain->belief->groups, SuspectGroup, group);
}

static void form_groups(MarkovChain *chain, guint misses, const OrderCosts *costs)
{
    guint count = chain->evidence->suspects->len;
    g_autofree Suspect *suspects = sorted_suspects(chain->evidence, misses, costs);
    GArray *groups = chain->belief->groups;
    for (guint i = 0; i < count; i++) {
        chain->belief->tests[i] = suspects[i].test;
        if (!i || memcmp(&suspects[i].mask, &suspects[i - 1].mask, sizeof(MissMask)) != 0) {
            chain->masks[groups->len] = suspects[i].mask;
            g_array_append_vals(groups, &(SuspectGroup){ i, 0 }, 1);
        }
        group_at(chain, groups->len - 1)->size++;
    }
}

static guint count_covering(const MarkovChain *chain, guint size)
{
    guint covering = 0;
    for (guint word = 0; word < chain->words; word++) {
        uint64_t common = UINT64_MAX;
        for (guint i = 0; i < size && common; i++)
            common &= chain->masks[chain->guess[i]].words[word];
        covering += common ? __builtin_popcountll(common) : 0;
    }
    return covering;
}

static guint random_below(MarkovChain *chain, guint limit)
{
    return (uint64_t)g_rand_int(chain->random) * limit >> 32;
}

/* Whether to move to the first `size` groups of the guess, given the odds before the evidence. */
static bool accept_move(MarkovChain *chain, guint size, double odds)
{
    guint covering = count_covering(chain, size);
    if (covering != chain->covering)
        odds *= exp(chain->log_likelihood[covering] - chain->log_likelihood[chain->covering]);
    if (odds < 1 && g_rand_int(chain->random) >= odds * 0x1p32)
        return false;
    chain->size = size;
    chain->covering = covering;
    chain->moved = true;
    return true;
}

static double untaken(const MarkovChain *chain, guint group)
{
    return group_at(chain, group)->size - chain->taken[group];
}

static void try_swap(MarkovChain *chain)
{
    guint *member = &chain->guess[random_below(chain, chain->size)];
    guint old = *member, new = random_below(chain, chain->belief->groups->len);
    if (new == old || !untaken(chain, new))
        return;
    *member = new;
    if (accept_move(chain, chain->size, untaken(chain, new) / (untaken(chain, old) + 1))) {
        chain->taken[old]--;
        chain->taken[new]++;
    } else {
        *member = old;
    }
}

/* Of adding one of `choices` tests of a group to a guess of `size`, against taking it out. */
static double adding_odds(const MarkovChain *chain, guint size, double choices)
{
    return evidence_growth_odds(chain->evidence, size) * choices * chain->belief->groups->len /
           (size + 1);
}

static void try_add(MarkovChain *chain)
{
    guint group = random_below(chain, chain->belief->groups->len);
    if (!untaken(chain, group))
        return;
    chain->guess[chain->size] = group;
    if (accept_move(chain, chain->size + 1, adding_odds(chain, chain->size, untaken(chain, group))))
        chain->taken[group]++;
}

static void try_drop(MarkovChain *chain)
{
    if (chain->size == 1)
        return;
    guint last = chain->size - 1, position = random_below(chain, chain->size);
    guint group = chain->guess[position];
    chain->guess[position] = chain->guess[last];
    chain->guess[last] = group;
    if (accept_move(chain, last, 1 / adding_odds(chain, last, untaken(chain, group) + 1)))
        chain->taken[group]--;
}

static void wander(MarkovChain *chain)
{
    for (int move = 0; move < MOVES_PER_GUESS; move++) {
        guint kind = random_below(chain, 4);
        if (kind == 0)
            try_add(chain);
        else if (kind == 1)
            try_drop(chain);
        else
            try_swap(chain);
    }
}

static void keep_guess(MarkovChain *chain)
{
    OrderBelief *belief = chain->belief;
    if (chain->moved) {
        g_array_append_vals(belief->guesses, &(Guess){ belief->members->len, chain->size, 0 }, 1);
        for (guint i = 0; i < chain->size; i++) {
            GuessMember member = { chain->guess[i], --chain->taken[chain->guess[i]] };
            g_array_append_val(belief->members, member);
        }
        for (guint i = 0; i < chain->size; i++)
            chain->taken[chain->guess[i]]++;
        chain->moved = false;
    }
    g_array_index(belief->guesses, Guess, belief->guesses->len - 1).weight += 1.0 / GUESSES;
    belief->rate += chain->rate[chain->covering] / GUESSES;
}

/* Starts from a member of every group, the one guess that is sure to explain every miss. */
static void sample(MarkovChain *chain)
{
    for (guint group = 0; group < chain->belief->groups->len; group++) {
        chain->guess[chain->size++] = group;
        chain->taken[group] = 1;
    }
    chain->covering = count_covering(chain, chain->size);
    for (guint i = 0; i < WARM_UP + 4 * chain->belief->groups->len; i++)
        wander(chain);
    chain->moved = true;
    for (int i = 0; i < GUESSES; i++) {
        wander(chain);
        keep_guess(chain);
    }
}

OrderBelief *belief_new(const OrderEvidence *evidence, const OrderCosts *costs)
{
    guint count = evidence->suspects->len, misses = MIN(evidence->misses->len, 64 * MISS_WORDS);
    OrderBelief *belief = g_new0(OrderBelief, 1);
    belief->tests = g_new(guint, count);
    belief->groups = g_array_new(FALSE, FALSE, sizeof(SuspectGroup));
    belief->guesses = g_array_new(FALSE, FALSE, sizeof(Guess));
    belief->members = g_array_new(FALSE, FALSE, sizeof(GuessMember));

    g_autoptr(GRand) random = g_rand_new_with_seed(evidence->hits << 16 | evidence->misses->len);
    g_autofree MissMask *masks = g_new(MissMask, count);
    g_autofree guint *taken = g_new0(guint, count), *guess = g_new0(guint, count);
    double log_likelihood[64 * MISS_WORDS + 1], rate[64 * MISS_WORDS + 1];
    for (guint covering = 0; covering <= misses; covering++)
        log_likelihood[covering] = evidence_log_likelihood(evidence, covering, &rate[covering]);
    MarkovChain chain = {
        .evidence = evidence,
        .belief = belief,
        .random = random,
        .words = (misses + 63) / 64,
        .masks = masks,
        .taken = taken,
        .log_likelihood = log_likelihood,
        .rate = rate,
        .guess = guess,
    };
    form_groups(&chain, misses, costs);
    sample(&chain);
    return belief;
}

void belief_free(OrderBelief *belief)
{
    g_free(belief->tests);
    g_array_unref(belief->groups);
    g_array_unref(belief->guesses);
    g_array_unref(belief->members);
    g_free(belief);
}
