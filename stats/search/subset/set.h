/* Sets of tests, or of other items: a GArray of guint, each a place in their list, ascending. */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef GArray TestSet;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TestSet, g_array_unref)

/* The tests from `first` up to, but without, `end`. */
TestSet *test_set_range(guint first, guint end);
TestSet *test_set_new(void);
TestSet *test_set_copy(const TestSet *set);
TestSet *test_set_without(const TestSet *set, guint position);
TestSet *test_set_intersect(const TestSet *a, const TestSet *b);
TestSet *test_set_union(const TestSet *a, const TestSet *b);
TestSet *test_set_minus(const TestSet *a, const TestSet *b);
bool test_set_equal(const TestSet *a, const TestSet *b);
bool test_set_has(const TestSet *set, guint test);
bool test_set_within(const TestSet *part, const TestSet *whole);

/* By test, for the tests below `count`: whether the set has it. And the reverse. */
bool *test_set_to_flags(const TestSet *set, guint count);
TestSet *test_set_from_flags(const bool *flags, guint count);

/* Both free the sets that they hold. The table's keys are sets. */
GPtrArray *test_set_list_new(void);
GHashTable *test_set_table_new(GDestroyNotify free_value);

/* Makes a set of tests that were appended in any order. */
void test_set_sort(TestSet *set);

/* Frees `*slot`, if any, and stores `set` there. */
void test_set_replace(TestSet **slot, TestSet *set);

static inline guint test_set_at(const TestSet *set, guint position)
{
    return g_array_index(set, guint, position);
}

/* What runs cost, in any one unit. */
typedef struct {
    const double *tests; /* by place in the failing order; NULL: 1 each */
    double victim;
    double start; /* of starting a run */
} OrderCosts;

static inline double order_test_cost(const OrderCosts *costs, guint test)
{
    return costs->tests ? costs->tests[test] : 1;
}

double test_set_cost(const TestSet *set, const OrderCosts *costs);
