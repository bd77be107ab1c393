#include "src/questions/order/driver_timing.h"

#include <math.h>

static const double LEAST_SECONDS = 1e-6;
static const double LEAST_HANG_LIMIT = 60, HANG_FACTOR = 10;

static bool ran_to_its_end(const OrderRound *round)
{
    return round->result != ORDER_UNKNOWN && g_strcmp0(round->symptom, "hangs") != 0;
}

static double outside_tests(const OrderRound *round)
{
    return round->seconds - (isnan(round->test_seconds) ? 0 : round->test_seconds);
}

/* The least that any run took, since a busy machine only ever adds. */
static double start_seconds(const GPtrArray *rounds)
{
    double least = INFINITY;
    for (guint i = 0; i < rounds->len; i++)
        if (ran_to_its_end(rounds->pdata[i]))
            least = fmin(least, outside_tests(rounds->pdata[i]));
    return isinf(least) ? LEAST_SECONDS : fmax(least, LEAST_SECONDS);
}

/* What each test adds beyond the time reported for it: all of it, where none is reported. Small
 * runs are mostly noise, so this is a least-squares slope. */
static double unreported_seconds(const GPtrArray *rounds, double start)
{
    double products = 0, squares = 0;
    for (guint i = 0; i < rounds->len; i++) {
        const OrderRound *round = rounds->pdata[i];
        double ran = ran_to_its_end(round) ? round->ran : 0;
        products += ran * (outside_tests(round) - start);
        squares += ran * ran;
    }
    return squares ? fmax(products / squares, LEAST_SECONDS) : LEAST_SECONDS;
}

/* It may fail at once in the whole order, and yet take long to pass. */
static double victim_seconds(const OrderState *state, const OrderSuite *suite)
{
    double seconds = suite->tests[suite->victim].seconds;
    for (guint i = 0; i < state->rounds->len; i++) {
        const OrderRound *round = state->rounds->pdata[i];
        if (round->purpose == ORDER_ALONE)
            seconds = fmax(seconds, round->test_seconds);
    }
    return seconds;
}

OrderCosts order_measure_costs(const OrderState *state, const OrderSuite *suite, double run_cost,
                               double *tests)
{
    guint count = suite->victim;
    double start = start_seconds(state->rounds);
    /* With nothing measured left in it, the same results lead to the same trials. */
    bool is_uniform = run_cost >= 0 && !suite->has_times;
    double each = is_uniform ? 1 : unreported_seconds(state->rounds, start);
    double victim = victim_seconds(state, suite) + each, total = victim;
    for (guint i = 0; i < count; i++)
        total += tests[i] = suite->tests[i].seconds + each;
    return (OrderCosts){ tests, victim, run_cost < 0 ? start : run_cost * total / (count + 1) };
}

double order_hang_limit(const OrderState *state, const OrderSuite *suite, bool per_test)
{
    double longest = 0;
    if (per_test)
        longest = victim_seconds(state, suite);
    for (guint i = 0; per_test && i < suite->victim; i++)
        longest = fmax(longest, suite->tests[i].seconds);
    for (guint i = 0; !per_test && i < state->rounds->len; i++) {
        const OrderRound *round = state->rounds->pdata[i];
        longest = fmax(longest, ran_to_its_end(round) ? round->seconds : 0);
    }
    return longest || per_test ? fmax(LEAST_HANG_LIMIT, HANG_FACTOR * longest) : 0;
}
