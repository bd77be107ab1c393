#include "src/questions/run/answer_cases.h"

#include "reports/count/failure_groups.h"

enum { DIST_LIMIT = 1000000 }; /* letters for one case */

/* The attempts of a case in each of a range of iterations. */
typedef struct {
    Span numbers;
    uint32_t counts[OUTCOME_COUNT];
} Stretch;

typedef struct {
    json_t *answer;    /* borrowed */
    GArray *stretches; /* NULL unless it is to be drawn */
} History;

typedef struct {
    CaseFilter *filter;
    const Tally *tally;
    GHashTable *histories; /* by CaseTally */
    FailureGroups *groups;
    const Spans *numbers; /* of the batch */
} Study;

static void history_free(void *data)
{
    History *history = data;
    if (history->stretches)
        g_array_unref(history->stretches);
    g_free(history);
}

static void add_stretches(History *history, const Case *item, const Spans *numbers)
{
    if (!history->stretches)
        history->stretches = g_array_new(false, false, sizeof(Stretch));
    for (size_t i = 0; i < numbers->len; i++) {
        Stretch stretch = { .numbers = spans_at(numbers, i) };
        memcpy(stretch.counts, item->counts, sizeof stretch.counts);
        g_array_append_val(history->stretches, stretch);
    }
}

static Outcome worst_outcome(const Case *item)
{
    static const Outcome worst_first[] = { OUTCOME_ERROR, OUTCOME_FAILED, OUTCOME_UNDECIDED,
                                           OUTCOME_SKIPPED };
    for (size_t i = 0; i < G_N_ELEMENTS(worst_first); i++)
        if (item->counts[worst_first[i]])
            return worst_first[i];
    return OUTCOME_PASSED;
}

static void add_details(History *history, const Case *item, const Spans *numbers)
{
    g_autofree char *iterations = spans_format(numbers, SIZE_MAX);
    json_t *details =
        json_pack("{ssssso}", "iterations", iterations, "outcome",
                  outcome_name(worst_outcome(item)), "message", json_text(item->message));
    json_object_update_missing(details, item->details);
    json_append_at(history->answer, "details", details);
}

typedef struct {
    const StepTally *step;
    bool wants_dist, wants_details;
} Asked;

static void study_case(Study *study, const Asked *asked, const Case *item)
{
    uint64_t wrong = (uint64_t)item->counts[OUTCOME_FAILED] + item->counts[OUTCOME_ERROR];
    if (!wrong && !asked->wants_dist && !asked->wants_details)
        return;
    const CaseTally *counted = g_hash_table_lookup(asked->step->case_index, item->name);
    History *history = g_hash_table_lookup(study->histories, counted);
    if (!history)
        return;
    if (wrong)
        failure_groups_add(study->groups, counted->label, item->message, wrong, study->numbers);
    if (wrong && item->message && !json_object_get(history->answer, "message"))
        json_object_set_new(history->answer, "message", json_text(item->message));
    if (asked->wants_dist)
        add_stretches(history, item, study->numbers);
    if (asked->wants_details)
        add_details(history, item, study->numbers);
}

static void study_step(StepResult *step, G_GNUC_UNUSED const char *round, void *context)
{
    Study *study = context;
    const json_t *options = case_filter_options(study->filter, step);
    bool verbose = json_get_bool(options, "verbose");
    Asked asked = { .step = g_hash_table_lookup(study->tally->step_index, step->name),
                    .wants_dist = verbose || json_get_bool(options, "show-dist"),
                    .wants_details = (verbose && step->cases) ||
                                     json_get_bool(options, "show-details") ||
                                     json_get_text(options, "show-details") };
    const char *message = json_get_text_or(step->data, "message", step->reason);
    if (step->is_test && !step->cases) {
        Case itself = { .name = case_name_intern(step->name), .message = (char *)message };
        itself.counts[step->outcome] = 1;
        study_case(study, &asked, &itself);
    } else if (step_result_besides_cases(step) == VERDICT_BAD &&
               case_set_verdict(step->cases) != VERDICT_BAD) {
        failure_groups_add(study->groups, step->name, message, 1, study->numbers);
    }
    for (size_t i = 0; step->cases && i < step->cases->items->len; i++)
        study_case(study, &asked, case_set_at(step->cases, i));
}

static bool study_batch(const Iteration *like, const Spans *numbers, void *context,
                        G_GNUC_UNUSED GError **error)
{
    Study *study = context;
    g_autoptr(Spans) chosen = study->tally->only ? spans_within(numbers, study->tally->only) : NULL;
    study->numbers = chosen ? chosen : numbers;
    if (study->numbers->len)
        iteration_walk(like, study->tally->filter, study_step, study);
    return true;
}

static int by_start(const void *a, const void *b)
{
    uint64_t left = ((const Stretch *)a)->numbers.first,
             right = ((const Stretch *)b)->numbers.first;
    return (left > right) - (left < right);
}

/* Within an iteration a pass comes last, as it does after retries. */
static void draw_attempts(GString *letters, const Stretch *stretch)
{
    for (Outcome outcome = OUTCOME_COUNT; outcome-- > 0;)
        for (uint32_t i = 0; i < stretch->counts[outcome] && letters->len < DIST_LIMIT; i++)
            g_string_append_c(letters, ".F#su"[outcome]);
}

/* The rounds of a macro give several stretches over the same iterations. */
static void draw(G_GNUC_UNUSED void *counted, void *value, G_GNUC_UNUSED void *context)
{
    History *history = value;
    if (!history->stretches)
        return;
    g_array_sort(history->stretches, by_start);
    g_autoptr(GString) letters = g_string_new(NULL);
    const Stretch *first = (Stretch *)history->stretches->data,
                  *end = first + history->stretches->len;
    for (const Stretch *next = first; first < end; first = next) {
        while (next < end && by_start(next, first) == 0)
            next++;
        uint64_t repeats = MIN(first->numbers.last - first->numbers.first + 1, DIST_LIMIT);
        for (; repeats && letters->len < DIST_LIMIT; repeats--)
            for (const Stretch *round = first; round < next; round++)
                draw_attempts(letters, round);
    }
    json_object_set_new(history->answer, "dist", json_string(letters->str));
}

bool case_answer_add(json_t *answer, CaseFilter *filter, const Tally *tally, GError **error)
{
    g_autoptr(GHashTable) histories = g_hash_table_new_full(NULL, NULL, NULL, history_free);
    g_autoptr(FailureGroups) groups = failure_groups_new();
    for (size_t i = 0; i < tally->cases->len; i++) {
        History history = { .answer = json_array_get(json_object_get(answer, "cases"), i) };
        g_hash_table_insert(histories, tally->cases->pdata[i], g_memdup2(&history, sizeof history));
    }
    const Report *report = case_filter_report(filter);
    if (!report_each_batch(report, study_batch, &(Study){ filter, tally, histories, groups, NULL },
                           error))
        return false;
    g_hash_table_foreach(histories, draw, NULL);
    return failure_groups_answer(groups, report, tally, answer, error);
}
