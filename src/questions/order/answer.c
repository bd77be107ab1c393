#include "src/questions/order/answer.h"

#include "reports/count/counts_json.h"

/* The driver ends by noting a command for its smallest set, unless a checked one is there. */
static const char *noted_command(const Report *report, const TestSet *smallest)
{
    for (size_t i = json_array_size(report->records); smallest && i--;) {
        const json_t *record = json_array_get(report->records, i);
        if (g_strcmp0(json_get_text(record, "type"), "order-command") == 0)
            return json_get_int(record, "size") == smallest->len ? json_get_text(record, "command")
                                                                 : NULL;
    }
    return NULL;
}

bool order_answer(const Report *report, OrderAnswer *answer, GError **error)
{
    OrderState *state = order_state_load(report, error);
    if (!state)
        return false;
    const OrderSuite *suite = state->suite;
    OrderFindings found = { .status = state->first_runs < ORDER_FIRST_RUN_LIMIT
                                          ? ORDER_SEARCHING
                                          : ORDER_NEVER_FAILS };
    if (state->search)
        found = order_search_findings(state->search);
    const char *problem = state->last ? state->last->problem : NULL;
    if (problem)
        found.status = ORDER_UNTESTABLE;
    else if (state->last && found.status == ORDER_UNTESTABLE)
        problem = state->last->why;
    bool is_alike = found.status == ORDER_FLAKY || found.status == ORDER_ALWAYS_FAILS;
    /* One subtest may break another, every time or, if their order varies, at random. */
    bool suspects_subtests = is_alike && suite && suite->victim_has_subtests;
    bool works = order_state_command_works(state);
    *answer = (OrderAnswer){
        .state = state,
        .found = found,
        .outcome = found.status == ORDER_FOUND      ? ORDER_DEPENDENT
                   : is_alike && !suspects_subtests ? ORDER_INDEPENDENT
                                                    : ORDER_UNDECIDED,
        .suspects_subtests = suspects_subtests,
        .report = report->path,
        .victim = suite ? suite->tests[suite->victim].id : json_get_text(report->header, "victim"),
        .problem = problem,
        .command = works ? state->check->command : noted_command(report, found.smallest),
        .command_output = works ? state->check->output : NULL,
    };
    return true;
}

void order_answer_clear(OrderAnswer *answer)
{
    order_state_free(answer->state);
}

const char *order_outcome_name(OrderOutcome outcome)
{
    return (const char *[]){ "found", "independent", "undecided" }[outcome];
}

static void add_search(json_t *json, const OrderAnswer *answer)
{
    static const char *const copied[] = { "runner", "seed", "seed_given", "failing" };
    const OrderSuite *suite = answer->state->suite;
    const OrderFindings *found = &answer->found;
    for (size_t i = 0; i < G_N_ELEMENTS(copied); i++)
        json_object_set(json, copied[i], json_object_get(suite->stored, copied[i]));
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
                  mode, "symptom", answer->state->symptom, "minimal", found->minimal, "smallest",
                  ids, "titles", titles, "alone", counts_to_json(found->alone), "in_order",
                  counts_to_json(found->in_order), "confirming", counts_to_json(found->confirming),
                  "rate", json_finite(found->rate), "p", json_finite(found->p)));
    if (answer->outcome == ORDER_DEPENDENT)
        json_object_set(json, "culprits", ids);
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
    static const char *const reasons[] = {
        [ORDER_SEARCHING] = "unfinished",      [ORDER_FLAKY] = "flaky",
        [ORDER_ALWAYS_FAILS] = "always-fails", [ORDER_NEVER_FAILS] = "not-reproduced",
        [ORDER_UNTESTABLE] = "untestable",     [ORDER_UNCONFIRMED] = "unconfirmed",
    };
    const OrderAnswer *answer = data;
    const OrderState *state = answer->state;
    json_t *json = json_pack("{si ss ss ss? ss? ss? s[] si sI sf so}", "schema", 1, "kind", "order",
                             "outcome", order_outcome_name(answer->outcome), "reason",
                             answer->suspects_subtests ? "subtests" : reasons[answer->found.status],
                             "problem", answer->problem, "victim", answer->victim, "culprits",
                             "runs", state->rounds->len, "tests_run", (json_int_t)state->tests_run,
                             "seconds", state->seconds, "report", json_text(answer->report));
    if (state->search)
        add_search(json, answer);
    json_object_update_new(json, json_pack("{ss? sb ss* s[]}", "command", answer->command,
                                           "command_checked", answer->command_output != NULL,
                                           "command_output", answer->command_output, "rounds"));
    for (guint i = 0; i < state->rounds->len; i++)
        json_append_at(json, "rounds", round_json(state->rounds->pdata[i]));
    return json;
}
