#include "stats/search/subset/order.h"

#include "stats/search/subset/reduce.h"

#include <math.h>

enum {
    UNRUNNABLE_AFTER = 3, /* runs without a result, before a subset is passed over */
    UNTESTABLE_AFTER = 6, /* runs without a result, before the search stops */
};

struct OrderSearch {
    guint tests;
    bool can_scan;
    OrderBaseline baseline;
    Reduction *reduction; /* NULL while the baseline is being measured */
    guint unknown_streak;
    guint unknown_reruns; /* of the suspects, in a row, whatever came between */
};

OrderTrial *order_trial_of(OrderPurpose purpose, TestSet *tests)
{
    OrderTrial trial = { purpose, tests, test_set_new(), ORDER_UNKNOWN };
    return g_memdup2(&trial, sizeof trial);
}

OrderTrial *order_trial_new(OrderPurpose purpose)
{
    return order_trial_of(purpose, test_set_new());
}

void order_trial_free(OrderTrial *trial)
{
    g_array_unref(trial->tests);
    g_array_unref(trial->probes);
    g_free(trial);
}

OrderSearch *order_search_new(guint tests, bool can_scan)
{
    OrderSearch *search = g_new0(OrderSearch, 1);
    search->tests = tests;
    search->can_scan = can_scan;
    search->baseline.can_search = tests > 0;
    return search;
}

void order_search_free(OrderSearch *search)
{
    g_clear_pointer(&search->reduction, reduction_free);
    g_free(search);
}

static OrderStatus status_of(const OrderSearch *search)
{
    if (MAX(search->unknown_streak, search->unknown_reruns) >= UNTESTABLE_AFTER)
        return ORDER_UNTESTABLE;
    if (search->reduction)
        return reduction_state(search->reduction) == REDUCTION_CONFIRMED ? ORDER_FOUND
                                                                         : ORDER_SEARCHING;
    return baseline_step(&search->baseline) == BASELINE_SETTLED ? baseline_status(&search->baseline)
                                                                : ORDER_SEARCHING;
}

OrderTrial *order_search_next(const OrderSearch *search, const OrderCosts *costs)
{
    if (status_of(search) != ORDER_SEARCHING)
        return NULL;
    /* After a subset that would not run: is it the subset, or does nothing run any more? */
    if (search->reduction && search->unknown_streak >= UNRUNNABLE_AFTER)
        return order_trial_new(ORDER_ALONE);
    if (search->reduction)
        return reduction_next(search->reduction, costs);
    if (baseline_step(&search->baseline) == BASELINE_RUN_ALONE)
        return order_trial_new(ORDER_ALONE);
    return order_trial_of(ORDER_REPRODUCE, test_set_range(0, search->tests));
}

static void change_phase(OrderSearch *search)
{
    if (search->reduction && reduction_state(search->reduction) == REDUCTION_REFUTED)
        g_clear_pointer(&search->reduction, reduction_free);
    if (!search->reduction && baseline_step(&search->baseline) == BASELINE_DIFFERS) {
        search->reduction = reduction_new(search->tests, &search->baseline, search->can_scan);
        search->baseline.searches++;
    }
}

bool order_search_record(OrderSearch *search, const OrderTrial *trial, OrderResult result,
                         guint probes_run)
{
    OrderPurpose purpose = trial->purpose;
    if (!search->reduction && purpose != ORDER_ALONE && purpose != ORDER_REPRODUCE)
        return false;
    if (result != ORDER_UNKNOWN && purpose != ORDER_ALONE)
        search->unknown_reruns = 0;
    search->unknown_reruns += result == ORDER_UNKNOWN && purpose == ORDER_CONFIRM;
    if (result != ORDER_UNKNOWN || purpose == ORDER_SCAN)
        search->unknown_streak = 0;
    else if (++search->unknown_streak != UNRUNNABLE_AFTER || purpose != ORDER_REDUCE)
        return true;
    if (search->reduction && !reduction_record(search->reduction, trial, result, probes_run))
        return false;
    if (purpose == ORDER_ALONE)
        order_count(&search->baseline.alone, result);
    else if (purpose == ORDER_REPRODUCE ||
             (purpose == ORDER_CONFIRM && trial->tests->len == search->tests))
        order_count(&search->baseline.whole, result);
    change_phase(search);
    return true;
}

void order_search_retry(OrderSearch *search)
{
    /* Not to zero: replaying the report, which knows nothing of this, must end in the same state.
     */
    search->unknown_streak = MIN(search->unknown_streak, UNRUNNABLE_AFTER);
    search->unknown_reruns = MIN(search->unknown_reruns, UNRUNNABLE_AFTER);
}

OrderFindings order_search_findings(const OrderSearch *search)
{
    OrderFindings answer = {
        .status = status_of(search),
        .alone = search->baseline.alone,
        .in_order = search->baseline.whole,
        .rate = NAN,
        .p = baseline_p(&search->baseline),
    };
    if (search->reduction)
        reduction_describe(search->reduction, &answer);
    return answer;
}
