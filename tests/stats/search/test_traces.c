#include "stats/search/inputs/trace_compare.h"
#include "stats/search/inputs/trace_order.h"

#include <math.h>
#include <setjmp.h>

#include <cmocka.h>

/* Two characters for each value: its point and its text. */
static Trace *make(const char *values, CallEnding ending, const char *detail)
{
    Trace *trace = trace_new();
    for (; *values; values += 2)
        trace_add(trace, values[0] - '0', values + 1, 1);
    trace_end(trace, ending, detail);
    return trace;
}

static void values_are_ordered_by_their_numbers(void **state)
{
    (void)state;
    assert_true(trace_order("[9, 2]", "[10, 1]", 0) < 0);
    assert_true(trace_order("[1]", "[1,2]", 0) < 0);
    assert_true(trace_order("'ab c'", "'ab'", 0) > 0);
    assert_true(trace_order("{\"d\"}", "{[9]}", 0) > 0);
    assert_true(trace_order("[200]", "\"d\"", 0) > 0);
    assert_true(trace_order("\"d\"", "[100]", 0) != 0);
    assert_true(trace_order("-10", "-9", 0) < 0);
    assert_true(trace_order("100000000000000000001", "100000000000000000000", 0.1) > 0);
    assert_true(trace_order("{0.0,nan}", "{-0.0,nan}", 0) == 0);
    assert_true(trace_order("(1e+20, 1)", "(1.0000001e+20, 1.0)", 1e-6) == 0);
    assert_true(trace_order("inf", "1e308", 0.5) > 0);
    assert_true(isnan(trace_order("1", "1.0", 0)));
    assert_true(isnan(trace_order("nan", "1.0", 1)));
    assert_true(trace_order("\"a\\\" 1.0\"", "\"a\\\" 1.00\"", 1) != 0);
    assert_true(trace_order("v1.0", "v1.00", 0) != 0);
}

static void each_difference_has_its_kind(void **state)
{
    (void)state;
    static const struct {
        const char *old, *new;
        CallEnding old_ending, new_ending;
        CaseKind kind;
    } rows[] = {
        { "0a1b", "1b0a", END_RETURN, END_RETURN, CASE_SAME },
        { "", "", END_RETURN, END_RETURN, CASE_UNREACHED },
        { "0a0b1c", "0a1d", END_RETURN, END_RETURN, CASE_VALUE },
        { "0a0b", "0a", END_RETURN, END_RETURN, CASE_OLD_LONGER },
        { "", "1a", END_RETURN, END_RETURN, CASE_OLD_EMPTY },
        { "0a0b", "0a", END_RETURN, END_RAISE, CASE_EXCEPTION },
        { "0a", "0a", END_RETURN, END_RAISE, CASE_EXCEPTION },
        { "", "", END_RAISE, END_RAISE, CASE_EXCEPTION },
        { "0a", "0a", END_CRASH, END_RETURN, CASE_OLD_CRASH },
        { "0a", "", END_RETURN, END_MEMORY, CASE_NEW_CRASH },
        { "0a", "", END_RETURN, END_TIMEOUT, CASE_NEW_TIMEOUT },
        { "", "", END_MEMORY, END_TIMEOUT, CASE_STOPPED },
    };
    TraceRules rules = { .pairing.partners = { 1, 2 } };
    point_pairing_find_groups(&rules.pairing);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(Trace) old = make(rows[i].old, rows[i].old_ending, "this");
        g_autoptr(Trace) new = make(rows[i].new, rows[i].new_ending, "that");
        assert_int_equal(trace_compare(&rules, old, new).kind, rows[i].kind);
    }
}

static void any_changed_value_is_found_where_it_is(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    TraceRules rules = { .pairing.partners = { 1, 3, 2 } }; /* one group, by a chain */
    point_pairing_find_groups(&rules.pairing);
    assert_int_equal(rules.pairing.n_groups, 1);
    for (int round = 0; round < 500; round++) {
        char values[41] = { 0 };
        int length = g_rand_int_range(random, 1, 21);
        for (int i = 0; i < length; i++) {
            values[2 * i] = (char)g_rand_int_range(random, '0', '2');
            values[2 * i + 1] = (char)g_rand_int_range(random, '0', '9');
        }
        g_autoptr(Trace) old = make(values, END_RETURN, "");
        assert_int_equal(trace_compare(&rules, old, old).kind, CASE_SAME);
        int changed = g_rand_int_range(random, 0, length);
        values[2 * changed + 1]++;
        g_autoptr(Trace) new = make(values, END_RETURN, "");
        assert_int_equal(trace_compare(&rules, old, new).position, changed);
        assert_int_equal(trace_compare_runs(&rules, OLD, old, new).kind, CASE_NONDETERMINISTIC);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_ordered_by_their_numbers),
        cmocka_unit_test(each_difference_has_its_kind),
        cmocka_unit_test(any_changed_value_is_found_where_it_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
