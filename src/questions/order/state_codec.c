#include "src/questions/order/state_codec.h"

#include <math.h>

static const char *const PURPOSES[] = {
    [ORDER_REPRODUCE] = "whole", [ORDER_ALONE] = "alone",           [ORDER_SCAN] = "scan",
    [ORDER_REDUCE] = "reduce",   [ORDER_CONFIRM] = "confirm",       [ORDER_FIRST_RUN] = "first",
    [ORDER_CONTROL] = "control", [ORDER_CHECK_COMMAND] = "command",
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
    json_decref(round->added);
    json_decref(round->changed);
    json_decref(round->elsewhere);
    json_decref(round->namesakes);
}

void order_topic_encode(OrderTopic topic, json_t *object)
{
    if (topic.victim)
        json_set_count(object, "victim", topic.victim);
    if (topic.items != ITEMS_TESTS)
        json_object_set_new(object, "items", json_string(order_items_name(topic.items)));
}

OrderTopic order_topic_decode(const json_t *object)
{
    OrderTopic topic = { json_get_int(object, "victim"), ITEMS_TESTS };
    const char *items = json_get_text_or(object, "items", order_items_name(ITEMS_TESTS));
    while (topic.items < ITEMS_COUNT && !g_str_equal(order_items_name(topic.items), items))
        topic.items++;
    return topic;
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
    order_topic_encode(round->topic, data);
    if (json_array_size(round->namesakes))
        json_object_set(data, "namesakes", round->namesakes);
    if (round->is_list_unread)
        json_object_set_new(data, "list_unread", json_true());
    if (round->purpose == ORDER_CONTROL)
        json_object_set_new(data, "attempt", json_integer(round->attempt));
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
        .topic = order_topic_decode(data),
        .added = json_incref(json_object_get(data, "added")),
        .changed = json_incref(json_object_get(data, "changed")),
        .elsewhere = json_incref(json_object_get(data, "elsewhere")),
        .namesakes = json_incref(json_object_get(data, "namesakes")),
        .can_isolate = json_get_bool(data, "can_isolate"),
        .is_list_unread = json_get_bool(data, "list_unread"),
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
