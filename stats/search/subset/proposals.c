#include "stats/search/subset/proposals.h"

#include "stats/search/subset/choice.h"

#include <math.h>

enum {
    CUTS = 12,        /* places at which the suspects are cut, for sets that may build */
    MOST_PAIRED = 16, /* items that cannot go alone, for trying each pair of them */
};

/* A run costs the same whatever it holds. */
static const OrderCosts RUNS_ALONE = { .start = 1e9 };

static const double MEND_FROM[] = { 0.3, 0.08 };
/* Against the best set's progress: what whole groups must promise, and any set that may break. */
static const double GROUPED_SHARE = 0.5, LEAST_SHARE = 0.03;

/* Sets that might run. They are proper parts of the suspects, and not known to be broken. */
typedef struct {
    const TestSet *suspects;
    const SetLedger *ledger;
    GPtrArray *sets;
} Offers;

/* Takes the set. */
static void offer(Offers *offers, TestSet *set)
{
    bool is_new = set->len && set->len < offers->suspects->len;
    for (guint i = 0; is_new && i < offers->sets->len; i++)
        is_new = !test_set_equal(offers->sets->pdata[i], set);
    if (is_new && !ledger_is_broken(offers->ledger, set))
        g_ptr_array_add(offers->sets, set);
    else
        g_array_unref(set);
}

/* The groups that the set has all of, or with `any` some of. A group's items are neighbours. */
static TestSet *whole_groups(const TestSet *set, const TestSet *suspects, const guint *groups,
                             bool any)
{
    TestSet *whole = test_set_new();
    for (guint first = 0, end = 0; first < suspects->len; first = end) {
        guint had = 0, group = groups[test_set_at(suspects, first)];
        for (; end < suspects->len && groups[test_set_at(suspects, end)] == group; end++)
            had += test_set_has(set, test_set_at(suspects, end));
        if (any ? had : had == end - first)
            g_array_append_vals(whole, &g_array_index(suspects, guint, first), end - first);
    }
    return whole;
}

static void offer_mended(Offers *offers, const Needs *needs, const TestSet *set)
{
    offer(offers, test_set_copy(set));
    for (size_t i = 0; i < G_N_ELEMENTS(MEND_FROM); i++) {
        offer(offers, needs_mend(needs, set, offers->suspects, MEND_FROM[i]));
        offer(offers, needs_mend(needs, set, NULL, MEND_FROM[i]));
    }
}

/* Stretches of neighbours part few items from those that they need. `turn` moves the cuts. */
static void offer_stretches(Offers *offers, const Needs *needs, guint turn)
{
    const TestSet *suspects = offers->suspects;
    g_autoptr(GRand) random = g_rand_new_with_seed(turn);
    for (guint cut = 0; cut < MIN(CUTS, suspects->len); cut++) {
        guint length = MAX(suspects->len >> (1 + cut % 4), 1);
        guint first = suspects->len <= CUTS
                          ? MIN(cut, suspects->len - length)
                          : (guint)g_rand_int_range(random, 0, (int)(suspects->len - length + 1));
        g_autoptr(TestSet) stretch =
            g_array_append_vals(test_set_new(), &g_array_index(suspects, guint, first), length);
        g_autoptr(TestSet) rest = test_set_minus(suspects, stretch);
        offer_mended(offers, needs, stretch);
        offer_mended(offers, needs, rest);
    }
}

static TestSet *best_offer(const OrderEvidence *evidence, SetLedger *ledger, const guint *groups,
                           const TestSet *wanted)
{
    const Needs *needs = ledger_needs(ledger);
    g_autoptr(GPtrArray) sets = test_set_list_new();
    Offers offers = { evidence->suspects, ledger, sets };
    for (int any = 0; groups && any < 2; any++)
        offer(&offers, whole_groups(wanted, evidence->suspects, groups, any));
    guint n_grouped = sets->len;
    offer(&offers, test_set_copy(wanted));
    if (needs) {
        offer_mended(&offers, needs, wanted);
        offer_stretches(&offers, needs, ledger_broken(ledger)->len << 16 | evidence->misses->len);
    }
    g_ptr_array_add(sets, test_set_copy(wanted)); /* the yardstick */
    g_autofree double *progress = g_new(double, sets->len);
    order_rate_sets(evidence, &RUNS_ALONE, sets, progress);
    const TestSet *best = NULL;
    double most = LEAST_SHARE * progress[sets->len - 1];
    for (guint i = 0; i + 1 < sets->len; i++) {
        double worth = progress[i] / (i < n_grouped ? GROUPED_SHARE : 1) *
                       (needs ? needs_chance_to_build(needs, sets->pdata[i]) : 1);
        if (worth > most) {
            most = worth;
            best = sets->pdata[i];
        }
    }
    return best ? test_set_copy(best) : NULL;
}

TestSet *propose_part(const OrderEvidence *evidence, SetLedger *ledger, const guint *groups,
                      bool is_sweeping)
{
    g_autoptr(TestSet) wanted =
        is_sweeping ? order_sweep(evidence) : order_choose(evidence, &RUNS_ALONE);
    if (!wanted || (is_sweeping && ledger_is_broken(ledger, wanted)))
        return NULL;
    return is_sweeping || (!groups && !ledger_broken(ledger)->len)
               ? g_steal_pointer(&wanted)
               : best_offer(evidence, ledger, groups, wanted);
}

/* Whether the set can stand for the candidate without those items: the build may put them back. */
static bool can_be_rival(const SetLedger *ledger, const TestSet *set, const TestSet *removed)
{
    const TestSet *built = ledger_built_as(ledger, set);
    return !ledger_is_surely_broken(ledger, set) && !(built && test_set_within(removed, built));
}

/* What the build adds to the candidate stays, since that may be the true cause. */
static TestSet *rival_without(const TestSet *candidate, const TestSet *removed,
                              const SetLedger *ledger)
{
    const TestSet *built = ledger_built_as(ledger, candidate);
    g_autoptr(TestSet) whole = test_set_union(candidate, built ? built : candidate);
    g_autoptr(TestSet) rival = test_set_minus(whole, removed);
    if (!can_be_rival(ledger, rival, removed))
        test_set_replace(&rival, test_set_minus(candidate, removed));
    return can_be_rival(ledger, rival, removed) ? g_steal_pointer(&rival) : NULL;
}

static TestSet *set_of(guint item)
{
    return test_set_range(item, item + 1);
}

/* Ways to leave out several of the items that cannot go alone, the small ones first. */
static GPtrArray *joint_removals(const TestSet *candidate, const TestSet *stuck, const Needs *needs)
{
    GPtrArray *removals = test_set_list_new();
    for (guint i = 0; i < stuck->len; i++) {
        g_autoptr(TestSet) one = set_of(test_set_at(stuck, i));
        for (guint j = i + 1; j < (stuck->len <= MOST_PAIRED ? stuck->len : MIN(i + 2, stuck->len));
             j++)
            g_ptr_array_add(removals, g_array_append_vals(test_set_copy(one),
                                                          &g_array_index(stuck, guint, j), 1));
    }
    for (guint i = 0; needs && i < stuck->len; i++) {
        g_autoptr(TestSet) one = set_of(test_set_at(stuck, i));
        g_autoptr(TestSet) rest = test_set_minus(candidate, one);
        for (size_t k = 0; k < G_N_ELEMENTS(MEND_FROM); k++) {
            g_autoptr(TestSet) mended = needs_mend(needs, rest, NULL, MEND_FROM[k]);
            g_ptr_array_add(removals, test_set_minus(stuck, mended));
        }
        g_ptr_array_add(removals, test_set_minus(stuck, one));
    }
    g_ptr_array_add(removals, test_set_copy(stuck));
    return removals;
}

static bool lies_within_any(const TestSet *set, const GPtrArray *sets)
{
    for (guint i = 0; i < sets->len; i++)
        if (test_set_within(set, sets->pdata[i]))
            return true;
    return false;
}

/* There are too many joint removals to try them all, so they have a budget of failed builds. */
static bool may_try_more(const TestSet *candidate, const TestSet *stuck, const SetLedger *ledger)
{
    const GPtrArray *broken = ledger_broken(ledger);
    g_autoptr(TestSet) others = test_set_minus(candidate, stuck);
    guint failed = 0;
    for (guint i = 0; i < broken->len; i++)
        failed += test_set_within(broken->pdata[i], candidate) &&
                  test_set_within(others, broken->pdata[i]);
    return failed < 3 * stuck->len + 2;
}

/* Adds those that are known to build, and the likeliest one that is untried. Those that may have
 * broken by chance go to `doubted`. */
static void add_joint_rivals(GPtrArray *rivals, GPtrArray *doubted, const TestSet *candidate,
                             const TestSet *stuck, SetLedger *ledger)
{
    const Needs *needs = ledger_needs(ledger);
    g_autoptr(GPtrArray) removals = joint_removals(candidate, stuck, needs);
    g_autoptr(TestSet) untried = NULL;
    double best = may_try_more(candidate, stuck, ledger) ? 0 : INFINITY;
    for (guint i = 0; i < removals->len; i++) {
        const TestSet *removed = removals->pdata[i];
        g_autoptr(TestSet) rival =
            removed->len > 1 ? rival_without(candidate, removed, ledger) : NULL;
        if (!rival || lies_within_any(rival, rivals))
            continue;
        double chance = needs ? needs_chance_to_build(needs, rival) : 1;
        if (ledger_is_broken(ledger, rival)) {
            g_ptr_array_add(doubted, g_steal_pointer(&rival));
        } else if (counts_total(ledger_counts(ledger, rival))) {
            g_ptr_array_add(rivals, g_steal_pointer(&rival));
        } else if (chance > best) {
            best = chance;
            test_set_replace(&untried, g_steal_pointer(&rival));
        }
    }
    if (untried && !lies_within_any(untried, rivals))
        g_ptr_array_add(rivals, g_steal_pointer(&untried));
}

GPtrArray *propose_rivals(const TestSet *candidate, SetLedger *ledger)
{
    GPtrArray *rivals = test_set_list_new();
    GPtrArray *doubted = test_set_list_new();
    g_autoptr(TestSet) stuck = test_set_new();
    for (guint i = 0; i < candidate->len; i++) {
        g_autoptr(TestSet) one = set_of(test_set_at(candidate, i));
        TestSet *rival = rival_without(candidate, one, ledger);
        bool is_stuck = !rival || ledger_is_broken(ledger, rival);
        if (rival)
            g_ptr_array_add(is_stuck ? doubted : rivals, rival);
        if (is_stuck)
            g_array_append_vals(stuck, one->data, 1);
    }
    if (stuck->len > 1)
        add_joint_rivals(rivals, doubted, candidate, stuck, ledger);
    /* They come last, so that none is built again for a candidate that an untried set refutes. */
    g_ptr_array_extend_and_steal(rivals, doubted);
    return rivals;
}

/* The members of the candidate that a build of the rival lacks. */
static TestSet *lacked_by(const TestSet *rival, const TestSet *candidate, const SetLedger *ledger)
{
    const TestSet *built = ledger_built_as(ledger, rival);
    return test_set_minus(candidate, built ? built : rival);
}

/* It is more than that if it goes with as few others as any rival shows. */
bool is_support(const TestSet *candidate, guint item, const GPtrArray *rivals,
                const SetLedger *ledger)
{
    for (guint i = 0; i < rivals->len; i++) {
        g_autoptr(TestSet) lacked = lacked_by(rivals->pdata[i], candidate, ledger);
        bool is_least = test_set_has(lacked, item);
        for (guint j = 0; is_least && j < rivals->len; j++) {
            g_autoptr(TestSet) other = lacked_by(rivals->pdata[j], candidate, ledger);
            is_least = other->len >= lacked->len || !test_set_within(other, lacked);
        }
        if (is_least)
            return false;
    }
    return true;
}
