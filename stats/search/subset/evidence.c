#include "stats/search/subset/evidence.h"

#include <gsl/gsl_sf_gamma.h>
#include <math.h>

static const EvidencePrior USUAL_PRIOR = { .always = 0.9, .tail = 3 };

OrderEvidence *evidence_new(guint tests)
{
    OrderEvidence *evidence = g_new0(OrderEvidence, 1);
    evidence->prior = USUAL_PRIOR;
    evidence->tests = tests;
    evidence->suspects = test_set_range(0, tests);
    evidence->misses = test_set_list_new();
    return evidence;
}

void evidence_free(OrderEvidence *evidence)
{
    g_array_unref(evidence->suspects);
    g_ptr_array_unref(evidence->misses);
    g_free(evidence);
}

static void add_miss(OrderEvidence *evidence, const TestSet *set)
{
    g_autoptr(TestSet) part = test_set_intersect(set, evidence->suspects);
    if (part->len == evidence->suspects->len)
        evidence->full_misses++;
    else if (part->len)
        g_ptr_array_add(evidence->misses, g_steal_pointer(&part));
}

void evidence_add(OrderEvidence *evidence, const TestSet *set, bool hit)
{
    if (!hit) {
        add_miss(evidence, set);
        return;
    }
    evidence->hits++;
    test_set_replace(&evidence->suspects, test_set_copy(set));
    gsize count;
    g_autofree gpointer *misses = g_ptr_array_steal(evidence->misses, &count);
    for (gsize i = 0; i < count; i++) {
        add_miss(evidence, misses[i]);
        g_array_unref(misses[i]);
    }
}

double evidence_log_likelihood(const OrderEvidence *evidence, guint covering, double *rate)
{
    double hits = evidence->hits, misses = evidence->full_misses + covering;
    double log_sometimes = log(1 - evidence->prior.always) + gsl_sf_lnbeta(hits + 1, misses + 1);
    double log_total = misses ? log_sometimes : log(evidence->prior.always + exp(log_sometimes));
    if (rate)
        *rate = 1 - exp(log_sometimes - log_total) * (misses + 1) / (hits + misses + 2);
    return log_total;
}

double evidence_growth_odds(const OrderEvidence *evidence, guint size)
{
    /* One, two and three tests are equally likely. The tail is heavy, so that a dozen can be
     * found too. */
    double one_more = size < 3 ? 1 : pow(size / (size + 1.0), evidence->prior.tail);
    return one_more * (size + 1) / (evidence->tests - size);
}

/* The position of the one suspect that `miss` lacks. */
static guint absent_position(const TestSet *suspects, const TestSet *miss)
{
    guint position = 0;
    while (position < miss->len && test_set_at(miss, position) == test_set_at(suspects, position))
        position++;
    return position;
}

guint *evidence_missed_without(const OrderEvidence *evidence)
{
    guint size = evidence->suspects->len;
    guint *missed_without = g_new0(guint, size);
    for (guint i = 0; i < evidence->misses->len; i++) {
        const TestSet *miss = evidence->misses->pdata[i];
        if (miss->len == size - 1)
            missed_without[absent_position(evidence->suspects, miss)]++;
    }
    return missed_without;
}

double evidence_rate(const OrderEvidence *evidence)
{
    return (double)evidence->hits / (evidence->hits + evidence->full_misses);
}

double evidence_spare_odds(const OrderEvidence *evidence, guint *weakest)
{
    guint size = evidence->suspects->len;
    *weakest = 0;
    if (size == 1)
        return 0;
    g_autofree guint *missed_without = evidence_missed_without(evidence);
    double all_needed = evidence_log_likelihood(evidence, 0, NULL), odds = 0;
    for (guint i = 0; i < size; i++) {
        odds += exp(evidence_log_likelihood(evidence, missed_without[i], NULL) - all_needed);
        if (missed_without[i] < missed_without[*weakest])
            *weakest = i;
    }
    return odds / evidence_growth_odds(evidence, size - 1);
}
