#include "src/questions/order/state_codec.h"

#include <math.h>

static const char *const PURPOSES[] = {
    [ORDER_REPRODUCE] = "whole",       [ORDER_ALONE] = "alone",     [ORDER_SCAN] = "scan",
    [ORDER_REDUCE] = "reduce",         [ORDER_CONFIRM] = "confirm", [ORDER_FIRST_RUN] = "first",
    [ORDER_CHECK_COMMAND] = "command",
};
static const char *const RESULTS[] = {
    [ORDER_PASS] = "pass", [ORDER_FAIL] = "fail", [ORDER_UNKNOWN] = "unknown"
};

const char *order_purpose_name(OrderPurpose purpose)
{
    return PURPOSES[purpose];
}

const char *order_result_name(OrderResult result)
{
    return RESULTS[result];
}

/* `count` if it is none of them. */
static size_t find_name(const char *const *names, size_t count, const char *name)
{
    size_t i = 0;
    while (i < count && g_strcmp0(names[i], name) != 0)
        i++;
    return i;
}

void order_round_clear(OrderRound *round)
{
    char *texts[] = { round->symptom, round->why,     round->problem,
                      round->order,   round->command, round->output };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    json_decref(round->suite);
}

static json_t *text_or_none(const char *text)
{
    return text ? json_text(text) : NULL;
}

void order_round_set_problem(json_t *data, const char *problem)
{
    json_object_update_new(
        data, json_pack("{ss ss}", "result", RESULTS[ORDER_UNKNOWN], "problem", problem));
    json_object_del(data, "symptom");
}

void order_round_encode(const OrderRound *round, json_t *data)
{
    json_object_update_new(
        data, json_pack("{ss si ss so* so* so* so* so* so* sO*}", "purpose",
                        PURPOSES[round->purpose], "ran", round->ran, "result",
                        RESULTS[round->result], "test_seconds", json_real(round->test_seconds),
                        "probes_run", round->probes_run ? json_integer(round->probes_run) : NULL,
                        "symptom", text_or_none(round->symptom), "why", text_or_none(round->why),
                        "problem", text_or_none(round->problem), "order",
                        text_or_none(round->order), "suite", round->suite));
    if (round->command)
        json_object_update_new(data,
                               json_pack("{si so sb so}", "attempt", round->attempt, "command",
                                         json_text(round->command), "in_order", round->in_order,
                                         "output", json_text(round->output)));
}

bool order_round_decode(const Iteration *iteration, OrderRound *round)
{
    const json_t *data = iteration->data, *test_seconds = json_object_get(data, "test_seconds");
    size_t purpose = find_name(PURPOSES, G_N_ELEMENTS(PURPOSES), json_get_text(data, "purpose"));
    *round = (OrderRound){
        .purpose = MIN(purpose, ORDER_CHECK_COMMAND),
        .result = find_name(RESULTS, ORDER_UNKNOWN, json_get_text(data, "result")),
        .ran = json_get_int(data, "ran"),
        .probes_run = json_get_int(data, "probes_run"),
        .test_seconds = test_seconds ? json_number_value(test_seconds) : NAN,
        .symptom = g_strdup(json_get_text(data, "symptom")),
        .why = g_strdup(json_get_text(data, "why")),
        .problem = g_strdup(json_get_text(data, "problem")),
        .order = g_strdup(json_get_text(data, "order")),
        .suite = json_incref(json_object_get(data, "suite")),
        .command = g_strdup(json_get_text(data, "command")),
        .output = g_strdup(json_get_text(data, "output")),
        .attempt = (int)json_get_int(data, "attempt"),
        .in_order = json_get_bool(data, "in_order"),
        .number = iteration->number,
        .seconds = iteration->seconds,
    };
    return purpose < G_N_ELEMENTS(PURPOSES);
}

/* Its "tests" are [first, end) pairs. */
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
    for (guint i = 0; i < trial->probes->len; i++)
        json_append_at(data, "probes", json_integer(test_set_at(trial->probes, i)));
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
    size_t purpose = find_name(PURPOSES, ORDER_FIRST_RUN, json_get_text(data, "purpose"));
    g_autoptr(OrderTrial) trial = order_trial_new(purpose);
    if (purpose == ORDER_FIRST_RUN ||
        !decode_tests(json_object_get(data, "tests"), tests, purpose != ORDER_SCAN, trial->tests))
        return NULL;
    const json_t *probes = json_object_get(data, "probes");
    for (size_t i = 0; i < json_array_size(probes); i++) {
        guint probe = json_integer_value(json_array_get(probes, i));
        g_array_append_val(trial->probes, probe);
    }
    return g_steal_pointer(&trial);
}

static const char *text_at(const json_t *suite, const char *list, size_t test)
{
    return json_string_value(json_array_get(json_object_get(suite, list), test));
}

OrderSuite *order_suite_decode(json_t *stored)
{
    const json_t *seconds = json_object_get(stored, "seconds");
    size_t count = json_array_size(json_object_get(stored, "tests"));
    g_autofree OrderTest *tests = g_new(OrderTest, count);
    for (size_t i = 0; i < count; i++) {
        tests[i] = (OrderTest){ text_at(stored, "tests", i), text_at(stored, "selectors", i),
                                text_at(stored, "titles", i),
                                fmax(json_number_value(json_array_get(seconds, i)), 0) };
        if (!tests[i].id)
            return NULL;
    }
    if (!count)
        return NULL;
    OrderSuite suite = {
        .stored = json_incref(stored),
        .tests = g_steal_pointer(&tests),
        .victim = count - 1,
        .runner = json_get_text(stored, "runner"),
        .seed = json_get_text(stored, "seed"),
        .scope = json_get_text(stored, "scope"),
        .failing = json_to_strv(json_object_get(stored, "failing")),
        .operands = json_to_strv(json_object_get(stored, "operands")),
        .options = json_to_strv(json_object_get(stored, "options")),
        .can_scan = json_get_bool(stored, "can_scan"),
        .seed_given = json_get_bool(stored, "seed_given"),
        .has_times = seconds != NULL,
        .victim_has_subtests = json_get_int(stored, "victim_subtests") > 1,
    };
    return g_memdup2(&suite, sizeof suite);
}

void order_suite_free(OrderSuite *suite)
{
    if (!suite)
        return;
    json_decref(suite->stored);
    g_free(suite->tests);
    g_strfreev(suite->failing);
    g_strfreev(suite->operands);
    g_strfreev(suite->options);
    g_free(suite);
}
