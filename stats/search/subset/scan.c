#include "stats/search/subset/scan.h"

#include <math.h>

enum {
    FRUITLESS_LIMIT = 3, /* scans in a row without a hit, once one has hit */
    SCAN_LIMIT = 40,
};

/* Each scan runs the kept tests, then the rest. The block before the hit joins the kept, and what
 * came after it is dropped. Once the kept hit by themselves, they are scanned in finer blocks. */
struct OrderScan {
    TestSet *kept, *rest;
    guint pass_size; /* how many tests this pass began with */
    guint blocks;    /* how many it has kept */
    guint scans, fruitless;
    TestSet *proposal;
    guint hits;
    GPtrArray *misses; /* of TestSet: what had run at the last probe before each hit */
};

OrderScan *scan_new(guint tests)
{
    OrderScan *scan = g_new0(OrderScan, 1);
    scan->kept = test_set_new();
    scan->rest = test_set_range(0, tests);
    scan->pass_size = tests;
    scan->misses = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    return scan;
}

void scan_free(OrderScan *scan)
{
    g_array_unref(scan->kept);
    g_array_unref(scan->rest);
    test_set_replace(&scan->proposal, NULL);
    g_ptr_array_unref(scan->misses);
    g_free(scan);
}

/* Balances the probes of this pass against the tests that it leaves for the next. */
static guint block_size(const OrderScan *scan, const OrderCosts *costs)
{
    guint count = scan->rest->len;
    double probing = count * costs->victim;
    if (probing < 4 * costs->start)
        return 1;
    double mean = test_set_cost(scan->rest, costs) / count;
    double size = sqrt(probing / (4 * mean + costs->victim));
    return CLAMP(lround(size), 1, (count + 1) / 2);
}

static GArray *running_order(const OrderScan *scan)
{
    return g_array_append_vals(test_set_copy(scan->kept), scan->rest->data, scan->rest->len);
}

void scan_next(const OrderScan *scan, const OrderCosts *costs, GArray *tests, GArray *probes)
{
    g_autoptr(GArray) order = running_order(scan);
    g_array_append_vals(tests, order->data, order->len);
    guint block = block_size(scan, costs);
    for (guint at = scan->kept->len ? scan->kept->len : block; at < tests->len; at += block)
        g_array_append_val(probes, at);
    g_array_append_val(probes, tests->len);
}

static void propose_what_is_left(OrderScan *scan)
{
    scan->proposal = running_order(scan);
    test_set_sort(scan->proposal);
}

static void end_pass(OrderScan *scan)
{
    g_array_set_size(scan->rest, 0);
    if (scan->kept->len == scan->blocks || scan->kept->len == scan->pass_size) {
        propose_what_is_left(scan);
        return;
    }
    test_set_replace(&scan->rest, scan->kept);
    scan->kept = test_set_new();
    scan->pass_size = scan->rest->len;
    scan->blocks = 0;
}

static void keep_block(OrderScan *scan, const GArray *tests, guint first, guint end)
{
    TestSet *miss = g_array_append_vals(test_set_new(), tests->data, first);
    test_set_sort(miss);
    g_ptr_array_add(scan->misses, miss);
    g_array_set_size(scan->rest, first - scan->kept->len);
    g_array_append_vals(scan->kept, &g_array_index(tests, guint, first), end - first);
    test_set_sort(scan->kept);
    scan->blocks++;
}

static bool fits(const OrderScan *scan, const GArray *tests, const GArray *probes)
{
    g_autoptr(GArray) expected = running_order(scan);
    guint last = 0;
    for (guint i = 0; i < probes->len; last = test_set_at(probes, i++))
        if (test_set_at(probes, i) <= last)
            return false;
    return !scan->proposal && last == tests->len && test_set_equal(tests, expected);
}

bool scan_record(OrderScan *scan, const GArray *tests, const GArray *probes, int hit)
{
    if (!fits(scan, tests, probes) || hit >= (int)probes->len)
        return false;
    scan->hits += hit >= 0;
    scan->scans++;
    scan->fruitless = hit < 0 ? scan->fruitless + 1 : 0;
    if (hit >= 0) {
        guint first = hit ? g_array_index(probes, guint, hit - 1) : 0;
        guint end = g_array_index(probes, guint, hit);
        bool kept_suffice = end <= scan->kept->len;
        if (!kept_suffice)
            keep_block(scan, tests, MAX(first, scan->kept->len), end);
        if (kept_suffice || !scan->rest->len)
            end_pass(scan);
    }
    guint patience = scan->hits ? FRUITLESS_LIMIT : FRUITLESS_LIMIT - 1;
    bool gives_up = scan->fruitless >= patience || scan->scans >= SCAN_LIMIT;
    if (gives_up && !scan->proposal)
        propose_what_is_left(scan);
    return true;
}

const TestSet *scan_proposal(const OrderScan *scan)
{
    return scan->proposal;
}

void scan_add_evidence(const OrderScan *scan, OrderEvidence *evidence)
{
    evidence->hits += scan->hits;
    for (guint i = 0; i < scan->misses->len; i++)
        evidence_add(evidence, scan->misses->pdata[i], false);
}
