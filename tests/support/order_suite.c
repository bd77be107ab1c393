#include "tests/support/order_suite.h"

enum { MOST_RUNS = 5000 };

typedef struct {
    const Suite *suite;
    GRand *random;
    guint *role; /* by test: 0, or its number among the planted, from 1 */
    OrderCosts costs;
    double cost;
} Rig;

static void plant(Rig *rig)
{
    const Suite *suite = rig->suite;
    for (guint test = 0, planted = 0; test < suite->tests; test++)
        if (g_rand_double(rig->random) * (suite->tests - test) < suite->planted - planted)
            rig->role[test] = ++planted;
}

/* The state of the process after one more test. */
static guint advance(const Rig *rig, guint state, guint test)
{
    guint role = rig->role[test];
    if (rig->suite->kind == SUITE_LEAK)
        return MIN(state + 1, rig->suite->planted);
    if (!role)
        return state;
    if (rig->suite->kind == SUITE_CLEANED)
        return role % 2;
    return state + (rig->suite->kind != SUITE_IN_SEQUENCE || role == state + 1);
}

static bool is_polluted(const Rig *rig, guint state)
{
    SuiteKind kind = rig->suite->kind;
    return state &&
           (kind == SUITE_ANY_ONE || kind == SUITE_CLEANED || state == rig->suite->planted);
}

static bool pollutes(const Rig *rig, const TestSet *set)
{
    guint state = 0;
    for (guint i = 0; i < set->len; i++)
        state = advance(rig, state, test_set_at(set, i));
    return is_polluted(rig, state);
}

static bool is_minimal(const Rig *rig, const TestSet *set)
{
    for (guint i = 0; i < set->len; i++) {
        g_autoptr(TestSet) rest = test_set_without(set, i);
        if (pollutes(rig, rest))
            return false;
    }
    return pollutes(rig, set);
}

/* Whether the pollution takes is drawn once a run, so repeating the victim gains nothing there. */
static OrderResult run(Rig *rig, const OrderTrial *trial, guint *probes_run)
{
    const Suite *suite = rig->suite;
    rig->cost += rig->costs.start;
    *probes_run = 0;
    if (g_rand_double(rig->random) < suite->unknown_rate)
        return ORDER_UNKNOWN;
    bool takes = g_rand_double(rig->random) < suite->rate, hit = false;
    guint state = 0, done = 0, probes = trial->probes->len;
    while (!hit && *probes_run < MAX(probes, 1)) {
        for (guint end = probes ? test_set_at(trial->probes, *probes_run) : trial->tests->len;
             done < end; done++) {
            state = advance(rig, state, test_set_at(trial->tests, done));
            rig->cost += order_test_cost(&rig->costs, test_set_at(trial->tests, done));
        }
        rig->cost += rig->costs.victim;
        if (++*probes_run == 1 || !suite->victim_caches)
            hit = is_polluted(rig, state) ? takes : g_rand_double(rig->random) < suite->alone_rate;
    }
    return hit != suite->inverted ? ORDER_FAIL : ORDER_PASS;
}

SuiteOutcome suite_search(const Suite *suite, guint32 seed, SuiteObserver observe, void *context)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autofree guint *role = g_new0(guint, suite->tests + 1);
    Rig rig = { suite, random, role, { suite->durations, 1, suite->start_cost }, 0 };
    plant(&rig);
    OrderCosts told = { suite->hides_durations ? NULL : suite->durations, 1, suite->start_cost };

    g_autoptr(OrderSearch) search = order_search_new(suite->tests, suite->can_scan);
    SuiteOutcome outcome = { 0 };
    for (; outcome.runs < MOST_RUNS; outcome.runs++) {
        g_autoptr(OrderTrial) trial = order_search_next(search, &told);
        if (!trial)
            break;
        guint probes_run;
        OrderResult result = run(&rig, trial, &probes_run);
        if (!order_search_record(search, trial, result, probes_run))
            g_error("the search refused its own trial");
        if (observe)
            observe(search, trial, result, probes_run, context);
        if (!outcome.runs)
            rig.cost = 0;
    }
    OrderFindings answer = order_search_findings(search);
    outcome.status = answer.status;
    outcome.exact = answer.status == ORDER_FOUND && answer.inverted == suite->inverted &&
                    is_minimal(&rig, answer.smallest);
    outcome.cost = rig.cost;
    return outcome;
}
