#include "src/questions/order/driver_timing.h"

#include <math.h>

static const double LEAST_SECONDS = 1e-6;
static const double LEAST_HANG_LIMIT = 60, HANG_FACTOR = 10;

static bool ran_to_its_end(const json_t *round)
{
    return order_result_of(round) != ORDER_UNKNOWN &&
           g_strcmp0(json_get_text(round, "symptom"), "hangs") != 0;
}

static double outside_tests(const json_t *round)
{
    return json_get_number(round, "seconds") - json_get_number(round, "test_seconds");
}

/* The least that any run took, since a busy machine only ever adds. */
static double start_seconds(const json_t *rounds)
{
    double least = INFINITY;
    for (size_t i = 0; i < json_array_size(rounds); i++)
        if (ran_to_its_end(json_array_get(rounds, i)))
            least = fmin(least, outside_tests(json_array_get(rounds, i)));
    return isinf(least) ? LEAST_SECONDS : fmax(least, LEAST_SECONDS);
}

/* What each test adds beyond the time reported for it: all of it, where none is reported. Small
 * runs are mostly noise, so this is a least-squares slope. */
static double unreported_seconds(const json_t *rounds, double start)
{
    double products = 0, squares = 0;
    for (size_t i = 0; i < json_array_size(rounds); i++) {
        const json_t *round = json_array_get(rounds, i);
        double ran = json_get_number(round, "ran");
        if (ran_to_its_end(round)) {
            products += ran * (outside_tests(round) - start);
            squares += ran * ran;
        }
    }
    return squares ? fmax(products / squares, LEAST_SECONDS) : LEAST_SECONDS;
}

static double reported_seconds(const OrderState *state, guint test)
{
    return fmax(json_number_value(json_array_get(json_object_get(state->suite, "seconds"), test)),
                0);
}

/* It may fail at once in the whole order, and yet take long to pass. */
static double victim_seconds(const OrderState *state)
{
    double seconds = reported_seconds(state, order_state_tests(state));
    for (size_t i = 0; i < json_array_size(state->rounds); i++) {
        const json_t *round = json_array_get(state->rounds, i);
        if (order_purpose_is(round, "alone"))
            seconds = fmax(seconds, json_get_number(round, "test_seconds"));
    }
    return seconds;
}

OrderCosts order_measure_costs(const OrderState *state, double run_cost, double *tests)
{
    guint count = order_state_tests(state);
    double start = start_seconds(state->rounds);
    /* With nothing measured left in it, the same results lead to the same trials. */
    bool is_uniform = run_cost >= 0 && !json_object_get(state->suite, "seconds");
    double each = is_uniform ? 1 : unreported_seconds(state->rounds, start);
    double victim = victim_seconds(state) + each, total = victim;
    for (guint i = 0; i < count; i++)
        total += tests[i] = reported_seconds(state, i) + each;
    return (OrderCosts){ tests, victim, run_cost < 0 ? start : run_cost * total / (count + 1) };
}

double order_hang_limit(const OrderState *state, bool per_test)
{
    double longest = 0;
    if (!state->suite)
        return 0;
    if (per_test)
        longest = victim_seconds(state);
    for (guint i = 0; per_test && i < order_state_tests(state); i++)
        longest = fmax(longest, reported_seconds(state, i));
    for (size_t i = 0; !per_test && i < json_array_size(state->rounds); i++)
        if (ran_to_its_end(json_array_get(state->rounds, i)))
            longest = fmax(longest, json_get_number(json_array_get(state->rounds, i), "seconds"));
    return longest || per_test ? fmax(LEAST_HANG_LIMIT, HANG_FACTOR * longest) : 0;
}
