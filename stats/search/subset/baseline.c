#include "stats/search/subset/baseline.h"

#include "stats/fisher.h"

enum {
    FIRST_ALONE_RUNS = 3,
    ALWAYS_FAILS_RUNS = 6,
    NEVER_FAILS_RUNS = 12, /* overlook a 30% failure once in 70 times */
    MOST_WHOLE_RUNS = 40,
    MOST_SEARCHES = 3,
};

/* Strict, because the test is repeated after every run. */
static const double ALPHA = 0.005;

static bool is_mixed(Counts counts)
{
    return counts.passed && counts.failed;
}

static bool is_uniform(const OrderBaseline *baseline)
{
    return !is_mixed(counts_add(baseline->alone, baseline->whole));
}

double baseline_p(const OrderBaseline *baseline)
{
    return fisher_two_sided(baseline->alone, baseline->whole);
}

OrderResult baseline_hit(const OrderBaseline *baseline)
{
    return counts_rate(baseline->whole) < counts_rate(baseline->alone) ? ORDER_PASS : ORDER_FAIL;
}

static BaselineStep compare_rates(const OrderBaseline *baseline)
{
    guint runs = counts_total(baseline->whole);
    double p = baseline_p(baseline);
    if (p <= ALPHA)
        return baseline->can_search && baseline->searches < MOST_SEARCHES ? BASELINE_DIFFERS
                                                                          : BASELINE_SETTLED;
    if (counts_total(baseline->alone) < 2 * runs)
        return BASELINE_RUN_ALONE;
    bool is_futile = (runs >= 12 && p > 0.5) || (runs >= 20 && p > 0.2);
    return is_futile || runs >= MOST_WHOLE_RUNS ? BASELINE_SETTLED : BASELINE_RUN_WHOLE;
}

BaselineStep baseline_step(const OrderBaseline *baseline)
{
    guint alone = counts_total(baseline->alone), whole = counts_total(baseline->whole);
    if (!whole)
        return BASELINE_RUN_WHOLE;
    if (alone < FIRST_ALONE_RUNS)
        return BASELINE_RUN_ALONE;
    if (is_uniform(baseline)) {
        if (alone < whole)
            return BASELINE_RUN_ALONE;
        guint enough = baseline->whole.failed ? ALWAYS_FAILS_RUNS : NEVER_FAILS_RUNS;
        return whole < enough ? BASELINE_RUN_WHOLE : BASELINE_SETTLED;
    }
    /* A search costs less than proving the difference on whole runs, and ends with a proof. */
    if (!is_mixed(baseline->alone) && !baseline->searches && baseline->can_search)
        return BASELINE_DIFFERS;
    return compare_rates(baseline);
}

OrderStatus baseline_status(const OrderBaseline *baseline)
{
    if (is_uniform(baseline))
        return baseline->whole.failed ? ORDER_ALWAYS_FAILS : ORDER_NEVER_FAILS;
    return is_mixed(baseline->alone) && baseline_p(baseline) > 0.05 ? ORDER_FLAKY
                                                                    : ORDER_UNCONFIRMED;
}
