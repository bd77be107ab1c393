#include "src/questions/order/answer.h"

#include "reports/count/counts_json.h"
#include "src/questions/order/state.h"

typedef struct {
    const char *outcome, *reason;
} Ending;

static const Ending ENDINGS[] = {
    [ORDER_SEARCHING] = { "undecided", "unfinished" },
    [ORDER_FOUND] = { "found", NULL },
    [ORDER_FLAKY] = { "independent", "flaky" },
    [ORDER_ALWAYS_FAILS] = { "independent", "always-fails" },
    [ORDER_NEVER_FAILS] = { "undecided", "not-reproduced" },
    [ORDER_UNTESTABLE] = { "undecided", "untestable" },
    [ORDER_UNCONFIRMED] = { "undecided", "unconfirmed" },
};

/* A victim that brings its subtests along was never alone: one of them may break another, every
 * time or, if their order varies, at random. */
static Ending ending_of(const OrderState *state, OrderStatus status)
{
    bool is_independent = status == ORDER_FLAKY || status == ORDER_ALWAYS_FAILS;
    if (is_independent && json_get_int(state->suite, "victim_subtests") > 1)
        return (Ending){ "undecided", "subtests" };
    return ENDINGS[status];
}

static json_t *ids_of(const OrderState *state, const TestSet *set)
{
    json_t *ids = json_array();
    for (guint i = 0; set && i < set->len; i++)
        json_array_append_new(ids,
                              json_text(order_state_text(state, "tests", test_set_at(set, i))));
    return ids;
}

static json_t *titles_of(const OrderState *state, const TestSet *set)
{
    json_t *titles = json_object();
    guint count = set ? set->len : 0;
    for (guint i = 0; i <= count; i++) {
        guint test = i < count ? test_set_at(set, i) : order_state_tests(state);
        const char *title = order_state_text(state, "titles", test);
        if (title)
            json_object_set_new(titles, order_state_text(state, "tests", test), json_text(title));
    }
    return titles;
}

/* A sitting ends by noting a command for its smallest set, unless a checked one is there. */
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

static void add_command(json_t *answer, const Report *report, const OrderState *state,
                        const TestSet *smallest)
{
    bool works = order_state_command_works(state);
    json_object_set_new(answer, "command",
                        json_text(works ? json_get_text(state->check, "command")
                                        : noted_command(report, smallest)));
    json_object_set_new(answer, "command_checked", json_boolean(works));
    if (works)
        json_object_set(answer, "command_output", json_object_get(state->check, "output"));
}

static void add_search(json_t *answer, const OrderState *state, const OrderAnswer *found)
{
    static const char *const copied[] = { "runner", "seed", "seed_given", "failing" };
    for (size_t i = 0; i < G_N_ELEMENTS(copied); i++)
        json_object_set(answer, copied[i], json_object_get(state->suite, copied[i]));
    const char *mode = !found->smallest ? NULL : found->inverted ? "inverted" : "polluted";
    json_object_update_new(
        answer,
        json_pack("{so si ss? ss? sb so so so so so so so}", "victim",
                  json_text(order_state_text(state, "tests", order_state_tests(state))),
                  "tests_before", order_state_tests(state), "mode", mode, "symptom", state->symptom,
                  "minimal", found->minimal, "smallest", ids_of(state, found->smallest), "titles",
                  titles_of(state, found->smallest), "alone", counts_to_json(found->alone),
                  "in_order", counts_to_json(found->in_order), "confirming",
                  counts_to_json(found->confirming), "rate", json_finite(found->rate), "p",
                  json_finite(found->p)));
    if (found->status == ORDER_FOUND)
        json_object_set(answer, "culprits", json_object_get(answer, "smallest"));
}

json_t *order_answer(const Report *report, GError **error)
{
    g_autoptr(OrderState) state = order_state_load(report, error);
    if (!state)
        return NULL;
    OrderAnswer found = { .status = state->first_runs < ORDER_FIRST_RUN_LIMIT ? ORDER_SEARCHING
                                                                              : ORDER_NEVER_FAILS };
    if (state->search)
        found = order_search_answer(state->search);
    const char *problem = json_get_text(state->last, "problem");
    if (problem)
        found.status = ORDER_UNTESTABLE;
    else if (found.status == ORDER_UNTESTABLE)
        problem = json_get_text(state->last, "why");
    Ending ending = ending_of(state, found.status);
    json_t *answer = json_pack(
        "{si ss ss ss? ss? ss? s[] sI sI sf so}", "schema", 1, "kind", "order", "outcome",
        ending.outcome, "reason", ending.reason, "problem", problem, "victim",
        json_get_text(report->header, "victim"), "culprits", "runs",
        (json_int_t)json_array_size(state->rounds), "tests_run", (json_int_t)state->tests_run,
        "seconds", state->seconds, "report", json_text(report->path));
    if (state->search)
        add_search(answer, state, &found);
    add_command(answer, report, state, found.smallest);
    json_object_set(answer, "rounds", state->rounds);
    return answer;
}
