#include "src/questions/order/state_codec.h"

static const char *const PURPOSES[] = {
    [ORDER_REPRODUCE] = "whole", [ORDER_ALONE] = "alone",     [ORDER_SCAN] = "scan",
    [ORDER_REDUCE] = "reduce",   [ORDER_CONFIRM] = "confirm",
};

const char *order_result_name(OrderResult result)
{
    return result == ORDER_PASS ? "pass" : result == ORDER_FAIL ? "fail" : "unknown";
}

OrderResult order_result_of(const json_t *data)
{
    const char *name = json_get_text_or(data, "result", "");
    return g_str_equal(name, "pass")   ? ORDER_PASS
           : g_str_equal(name, "fail") ? ORDER_FAIL
                                       : ORDER_UNKNOWN;
}

bool order_purpose_is(const json_t *data, const char *purpose)
{
    return g_strcmp0(json_get_text(data, "purpose"), purpose) == 0;
}

json_t *order_trial_encode(const OrderTrial *trial)
{
    json_t *stretches = json_array();
    for (guint i = 0; i < trial->tests->len;) {
        guint first = test_set_at(trial->tests, i), end = first;
        for (; i < trial->tests->len && test_set_at(trial->tests, i) == end; i++)
            end++;
        json_array_append_new(stretches, json_pack("[ii]", first, end));
    }
    json_t *data = json_pack("{ssso}", "purpose", PURPOSES[trial->purpose], "tests", stretches);
    if (trial->probes->len) {
        json_t *probes = json_array();
        for (guint i = 0; i < trial->probes->len; i++)
            json_array_append_new(probes, json_integer(test_set_at(trial->probes, i)));
        json_object_set_new(data, "probes", probes);
    }
    return data;
}

static bool decode_tests(const json_t *stretches, guint limit, bool ascending, GArray *tests)
{
    json_int_t last_end = 0;
    for (size_t i = 0; i < json_array_size(stretches); i++) {
        json_int_t first, end;
        if (json_unpack(json_array_get(stretches, i), "[II]", &first, &end) != 0 ||
            first < (ascending ? last_end : 0) || end <= first || end > limit ||
            tests->len + (end - first) > limit)
            return false;
        for (guint test = first; test < end; test++)
            g_array_append_val(tests, test);
        last_end = end;
    }
    return true;
}

OrderTrial *order_trial_decode(const json_t *data, guint tests)
{
    size_t purpose = 0;
    while (purpose < G_N_ELEMENTS(PURPOSES) && !order_purpose_is(data, PURPOSES[purpose]))
        purpose++;
    g_autoptr(OrderTrial) trial = order_trial_new(purpose);
    if (purpose == G_N_ELEMENTS(PURPOSES) ||
        !decode_tests(json_object_get(data, "tests"), tests, purpose != ORDER_SCAN, trial->tests))
        return NULL;
    const json_t *probes = json_object_get(data, "probes");
    for (size_t i = 0; i < json_array_size(probes); i++) {
        guint probe = json_integer_value(json_array_get(probes, i));
        g_array_append_val(trial->probes, probe);
    }
    return g_steal_pointer(&trial);
}
