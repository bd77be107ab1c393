/* The fallback for failures that need dozens of tests, or just enough of any, as a leak does.
 * There the posterior keeps hoping for a small set. A sweep assumes nothing: it goes through the
 * suspects from the front, leaving out a block at a time and halving a block that is missed. */
#include "stats/search/subset/choice.h"

/* A sweep is only reached when many tests are needed, so large blocks are hopeless. */
enum { LEAST_BLOCKS = 8 };

/* Leaves out the first `block` suspects that no miss has lacked alone. */
static TestSet *without_block(const TestSet *suspects, const guint *missed_without, guint block)
{
    TestSet *set = test_set_new();
    for (guint i = 0; i < suspects->len; i++) {
        if (block && !missed_without[i])
            block--;
        else
            g_array_append_vals(set, &g_array_index(suspects, guint, i), 1);
    }
    return set;
}

static bool lies_within_a_miss(const OrderEvidence *evidence, const TestSet *set)
{
    for (guint i = 0; i < evidence->misses->len; i++)
        if (test_set_within(set, evidence->misses->pdata[i]))
            return true;
    return false;
}

TestSet *order_sweep(const OrderEvidence *evidence)
{
    const TestSet *suspects = evidence->suspects;
    g_autofree guint *missed_without = evidence_missed_without(evidence);
    guint open = 0;
    for (guint i = 0; i < suspects->len; i++)
        open += !missed_without[i];
    if (!open || suspects->len == 1)
        return NULL;
    for (guint block = MAX(open / (LEAST_BLOCKS + suspects->len - open), 1);; block /= 2) {
        g_autoptr(TestSet) set = without_block(suspects, missed_without, block);
        if (block == 1 || !lies_within_a_miss(evidence, set))
            return g_steal_pointer(&set);
    }
}
