#include "reports/count/counts_json.h"
#include "src/base/text.h"
#include "src/questions/order/answer.h"

const char *order_outcome_name(OrderOutcome outcome)
{
    return (const char *[]){ "found", "independent", "undecided" }[outcome];
}

static void add_search(json_t *json, const VictimAnswer *answer)
{
    const OrderSuite *suite = answer->inquiry->suite;
    const OrderFindings *found = &answer->found;
    OrderItems items = answer->inquiry->topic.items;
    json_object_update_new(
        json, json_pack("{ss? ss? sb ss}", "runner", suite->runner, "seed", suite->seed,
                        "seed_given", json_get_bool(suite->stored, "seed_given"), "items",
                        order_items_name(order_items_are_tests(items) ? ITEMS_TESTS : items)));
    json_t *ids = json_array(), *titles = json_object();
    guint count = found->smallest ? found->smallest->len : 0;
    for (guint i = 0; i <= count; i++) {
        OrderTest test = suite->tests[i < count ? test_set_at(found->smallest, i) : suite->victim];
        if (i < count)
            json_array_append_new(ids, json_text(test.id));
        if (test.title)
            json_object_set_new(titles, test.id, json_text(test.title));
    }
    const char *mode = !found->smallest ? NULL : found->inverted ? "inverted" : "polluted";
    json_object_update_new(
        json,
        json_pack("{si ss? ss? sb so so so so so so so}", "tests_before", suite->victim, "mode",
                  mode, "symptom", answer->inquiry->symptom, "minimal", found->minimal, "smallest",
                  ids, "titles", titles, "alone", counts_to_json(found->alone), "in_order",
                  counts_to_json(found->in_order), "confirming", counts_to_json(found->confirming),
                  "rate", json_finite(found->rate), "p", json_finite(found->p)));
    json_object_set_new(json, "isolated", json_boolean(answer->history->is_isolated));
    if (answer->namesakes)
        json_object_set_new(json, "namesakes", json_deep_copy(answer->namesakes));
    if (answer->outcome == ORDER_DEPENDENT)
        json_object_set(json, "culprits", ids);
}

static json_t *victim_json(const VictimAnswer *answer)
{
    static const char *const reasons[] = {
        [ORDER_SEARCHING] = "unfinished",      [ORDER_FLAKY] = "flaky",
        [ORDER_ALWAYS_FAILS] = "always-fails", [ORDER_NEVER_FAILS] = "not-reproduced",
        [ORDER_UNTESTABLE] = "untestable",     [ORDER_UNCONFIRMED] = "unconfirmed",
    };
    static const char *const doubts[] = {
        [DOUBT_SUBTESTS] = "subtests",       [DOUBT_LEFT_BEHIND] = "left-behind",
        [DOUBT_NAMESAKE] = "namesake",       [DOUBT_LASTING] = "lasting",
        [DOUBT_EARLIER_RUN] = "earlier-run",
    };
    json_t *json =
        json_pack("{ss ss? ss? ss? s[] ss? sb ss*}", "outcome", order_outcome_name(answer->outcome),
                  "reason", answer->doubt ? doubts[answer->doubt] : reasons[answer->found.status],
                  "problem", answer->problem, "victim", answer->victim, "culprits", "command",
                  answer->command, "command_checked", answer->command_output != NULL,
                  "command_output", answer->command_output);
    json_object_set_new(json, "failing_log", log_excerpt_to_json(&answer->log));
    if (answer->inquiry)
        add_search(json, answer);
    return json;
}

static json_t *round_json(const OrderRound *round)
{
    return json_pack("{sI sf ss si ss ss* so* so*}", "iteration", (json_int_t)round->number,
                     "seconds", round->seconds, "purpose", order_purpose_name(round->purpose),
                     "ran", round->ran, "result", order_result_name(round->result), "symptom",
                     round->symptom, "test_seconds", json_real(round->test_seconds), "suspects",
                     round->suspects ? json_integer(round->suspects) : NULL);
}

json_t *order_json(const void *data)
{
    const OrderAnswer *answer = data;
    const OrderState *state = answer->state;
    json_t *json = json_pack("{si ss}", "schema", 1, "kind", "order");
    json_object_update_new(json, victim_json(victim_answer_at(answer, 0)));
    for (guint i = 0; answer->victims->len > 1 && i < answer->victims->len; i++)
        json_append_at(json, "victims", victim_json(victim_answer_at(answer, i)));
    json_object_update_new(
        json, json_pack("{so so so sb si sI sf so s[]}", "failing",
                        json_from_strv(strings_of(answer->failing)), "files_added",
                        json_from_strv(strings_of(answer->added)), "files_changed",
                        json_from_strv(strings_of(answer->changed)), "set_aside",
                        state->is_tidy && answer->added->len, "runs", state->rounds->len,
                        "tests_run", (json_int_t)state->tests_run, "seconds", state->seconds,
                        "report", json_text(answer->report), "rounds"));
    for (guint i = 0; i < state->rounds->len; i++)
        json_append_at(json, "rounds", round_json(state->rounds->pdata[i]));
    return json;
}
