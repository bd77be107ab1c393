#include "stats/search/subset/set.h"

#include <stdlib.h>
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

enum { ONLY_FIRST = 1, ONLY_SECOND = 2, IN_BOTH = 4 };

static TestSet *combine(const TestSet *a, const TestSet *b, int wanted)
{
    TestSet *result = test_set_new();
    for (guint i = 0, j = 0; i < a->len || j < b->len;) {
        guint left = i < a->len ? test_set_at(a, i) : G_MAXUINT;
        guint right = j < b->len ? test_set_at(b, j) : G_MAXUINT;
        if (wanted & (left < right ? ONLY_FIRST : right < left ? ONLY_SECOND : IN_BOTH))
            g_array_append_vals(result, left < right ? &left : &right, 1);
        i += left <= right;
        j += right <= left;
    }
    return result;
}

TestSet *test_set_intersect(const TestSet *a, const TestSet *b)
{
    return combine(a, b, IN_BOTH);
}

TestSet *test_set_union(const TestSet *a, const TestSet *b)
{
    return combine(a, b, ONLY_FIRST | ONLY_SECOND | IN_BOTH);
}

TestSet *test_set_minus(const TestSet *a, const TestSet *b)
{
    return combine(a, b, ONLY_FIRST);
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

bool test_set_has(const TestSet *set, guint test)
{
    return set->len && bsearch(&test, set->data, set->len, sizeof test, compare_tests);
}

bool test_set_within(const TestSet *part, const TestSet *whole)
{
    guint found = 0;
    for (guint i = 0; found < part->len && part->len - found <= whole->len - i; i++) {
        if (test_set_at(whole, i) > test_set_at(part, found))
            return false;
        found += test_set_at(whole, i) == test_set_at(part, found);
    }
    return found == part->len;
}

bool *test_set_to_flags(const TestSet *set, guint count)
{
    bool *flags = g_new0(bool, count);
    for (guint i = 0; i < set->len; i++)
        flags[test_set_at(set, i)] = true;
    return flags;
}

TestSet *test_set_from_flags(const bool *flags, guint count)
{
    TestSet *set = test_set_new();
    for (guint test = 0; test < count; test++)
        if (flags[test])
            g_array_append_val(set, test);
    return set;
}

GPtrArray *test_set_list_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
}

static guint hash_set(const void *key)
{
    const TestSet *set = key;
    guint hash = set->len;
    for (guint i = 0; i < set->len; i++)
        hash = hash * 1000003 + test_set_at(set, i);
    return hash;
}

static gboolean are_equal(const void *a, const void *b)
{
    return test_set_equal(a, b);
}

GHashTable *test_set_table_new(GDestroyNotify free_value)
{
    return g_hash_table_new_full(hash_set, are_equal, (GDestroyNotify)g_array_unref, free_value);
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
