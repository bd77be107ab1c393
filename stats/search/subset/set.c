#include "stats/search/subset/set.h"

#include <string.h>

TestSet *test_set_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(guint));
}

TestSet *test_set_range(guint first, guint end)
{
    TestSet *set = test_set_new();
    for (guint test = first; test < end; test++)
        g_array_append_val(set, test);
    return set;
}

TestSet *test_set_copy(const TestSet *set)
{
    return g_array_append_vals(test_set_new(), set->data, set->len);
}

TestSet *test_set_without(const TestSet *set, guint position)
{
    return g_array_remove_index(test_set_copy(set), position);
}

TestSet *test_set_intersect(const TestSet *a, const TestSet *b)
{
    TestSet *both = test_set_new();
    for (guint i = 0, j = 0; i < a->len && j < b->len;) {
        guint left = test_set_at(a, i), right = test_set_at(b, j);
        if (left == right)
            g_array_append_val(both, left);
        i += left <= right;
        j += right <= left;
    }
    return both;
}

bool test_set_equal(const TestSet *a, const TestSet *b)
{
    return a->len == b->len && (!a->len || memcmp(a->data, b->data, a->len * sizeof(guint)) == 0);
}

static int compare_tests(const void *a, const void *b)
{
    guint left = *(const guint *)a, right = *(const guint *)b;
    return (left > right) - (left < right);
}

void test_set_sort(TestSet *set)
{
    g_array_sort(set, compare_tests);
}

void test_set_replace(TestSet **slot, TestSet *set)
{
    if (*slot)
        g_array_unref(*slot);
    *slot = set;
}

double test_set_cost(const TestSet *set, const OrderCosts *costs)
{
    double cost = 0;
    for (guint i = 0; i < set->len; i++)
        cost += order_test_cost(costs, test_set_at(set, i));
    return cost;
}
