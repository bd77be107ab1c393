#include "src/questions/bisect/state.h"

#include "reports/file/record.h"
#include "src/base/error.h"
#include "src/base/text.h"

static void replace(json_t **kept, json_t *record)
{
    json_decref(*kept);
    *kept = json_incref(record);
}

static void read_records(Bisection *bisection, const json_t *records)
{
    size_t i;
    json_t *record;
    json_array_foreach (records, i, record) {
        if (record_is(record, "question")) {
            replace(&bisection->question, record);
            bisection->stop = NULL;
        } else if (record_is(record, "stop")) {
            bisection->stop = g_intern_string(json_get_text(record, "reason"));
        } else if (record_is(record, "details")) {
            replace(&bisection->details, record);
        } else if (record_is(record, "distrust")) {
            bisection->distrusts = true;
        } else if (record_is(record, "history")) {
            json_array_clear(bisection->earlier);
        } else if (record_is(record, "earlier")) {
            json_array_append(bisection->earlier, record);
        }
    }
    if (bisection->distrusts || !json_get_bool(bisection->question, "reuse"))
        json_array_clear(bisection->earlier);
}

static bool read_question(Bisection *bisection, size_t n_workers, GError **error)
{
    const json_t *question = bisection->question;
    CulpritOptions options = culprit_default_options();
    options.confidence = json_get_number(question, "confidence");
    options.smallest_change = json_get_number(question, "smallest_change");
    options.max_runs = json_get_int(question, "max_runs");
    options.n_workers = n_workers;
    if (json_get_bool(question, "check_ends"))
        options.look = CULPRIT_LOOK_AT_BOTH;
    if (options.confidence <= 0.5 || options.confidence >= 1 || options.smallest_change <= 0 ||
        options.smallest_change >= 1 || json_get_number(question, "switch_cost") < 0)
        return fail(error, "its question is missing or damaged");
    bisection->options = options;
    const char *signature = json_get_text(question, "match");
    bisection->criteria.case_glob = json_get_text(question, "case");
    bisection->criteria.signature = signature ? regex_compile(signature, error) : NULL;
    return !signature || bisection->criteria.signature;
}

Counts bisection_earlier_counts(const json_t *record)
{
    return (Counts){ .failed = (uint32_t)json_get_int(record, "failed"),
                     .passed = (uint32_t)json_get_int(record, "passed") };
}

static void add_earlier(Bisection *bisection)
{
    size_t i;
    const json_t *record;
    json_array_foreach (bisection->earlier, i, record) {
        size_t commit = history_find(bisection->history, json_get_text(record, "commit"));
        size_t board = bisection_board(bisection, json_get_text(record, "target"));
        if (commit != CULPRIT_NONE)
            culprit_add_earlier(bisection->search, commit, board, bisection_earlier_counts(record));
    }
}

Bisection *bisection_new(const json_t *records, size_t n_workers, GError **error)
{
    g_autoptr(Bisection) bisection = g_new0(Bisection, 1);
    bisection->earlier = json_array();
    bisection->boards = g_ptr_array_new();
    bisection->examples = g_hash_table_new(NULL, NULL);
    bisection->last_commit = CULPRIT_NONE;
    read_records(bisection, records);
    bisection->history = history_load(records, error);
    if (!bisection->history || !read_question(bisection, n_workers, error))
        return NULL;
    bisection->search = culprit_new(&bisection->history->graph, &bisection->options);
    culprit_set_switch_cost(bisection->search, bisection_switch_cost(bisection));
    add_earlier(bisection);
    return g_steal_pointer(&bisection);
}

void bisection_free(Bisection *bisection)
{
    g_clear_pointer(&bisection->search, culprit_free);
    g_clear_pointer(&bisection->history, history_free);
    g_clear_pointer(&bisection->criteria.signature, g_regex_unref);
    json_decref(bisection->question);
    json_decref(bisection->earlier);
    json_decref(bisection->details);
    g_ptr_array_unref(bisection->boards);
    g_hash_table_unref(bisection->examples);
    g_free(bisection);
}

size_t bisection_board(Bisection *bisection, const char *target)
{
    const char *name = g_intern_string(target);
    unsigned board = bisection->boards->len;
    if (!g_ptr_array_find(bisection->boards, name, &board))
        g_ptr_array_add(bisection->boards, (char *)name);
    return board;
}

static void *example_key(size_t commit, CulpritOutcome result)
{
    return GSIZE_TO_POINTER(commit * RESULT_COUNT + result);
}

uint64_t bisection_example(const Bisection *bisection, size_t commit, CulpritOutcome result)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(bisection->examples, example_key(commit, result)));
}

static void note_latest(Bisection *bisection, size_t commit, CulpritOutcome result, uint64_t number)
{
    bool is_latest = true;
    for (int other = 0; other < RESULT_COUNT; other++)
        is_latest &= number > bisection->last_of[other];
    if (is_latest)
        bisection->last_commit = commit;
    bisection->last_of[result] = MAX(bisection->last_of[result], number);
    if (number > bisection_example(bisection, commit, result))
        g_hash_table_insert(bisection->examples, example_key(commit, result),
                            GSIZE_TO_POINTER(number));
}

/* Saving runs is not worth missing a second step when both ends can be checked in a minute. A user
 * who states the switch cost has said how to count, and the clock is left out of it. */
static CulpritLook affordable_look(const Bisection *bisection)
{
    const Costs *costs = &bisection->costs;
    double seconds =
        2 * (CULPRIT_LOOK_RUNS * costs_run_seconds(costs) + costs_switch_seconds(costs));
    bool is_measured = !json_is_number(json_object_get(bisection->question, "switch_cost"));
    bool is_quick = is_measured && seconds > 0 && seconds < 60;
    return MAX(bisection->options.look, is_quick ? CULPRIT_LOOK : CULPRIT_GLANCE);
}

static void add_alike(Bisection *bisection, const Iteration *like, uint64_t count, uint64_t last,
                      size_t worker)
{
    CulpritOutcome result = bisect_result_from_name(json_get_text(like->data, "result"));
    CulpritTrial trial = { .worker = worker,
                           .board = bisection_board(bisection, like->target),
                           .commit = history_find(bisection->history, like->commit) };
    if (trial.commit == CULPRIT_NONE)
        return;
    for (uint64_t i = 0; i < count; i++)
        culprit_record(bisection->search, &trial, result);
    bisection->results[result] += count;
    note_latest(bisection, trial.commit, result, last);
    if (!json_get_bool(like->data, "by_hand"))
        costs_add(&bisection->costs, like, count, result == CULPRIT_PASS || result == CULPRIT_FAIL);
    culprit_set_switch_cost(bisection->search, bisection_switch_cost(bisection));
    culprit_set_look(bisection->search, affordable_look(bisection));
}

void bisection_add(Bisection *bisection, const Iteration *iteration, size_t worker)
{
    add_alike(bisection, iteration, 1, iteration->number, worker);
}

static bool add_batch(const Iteration *like, const Spans *numbers, void *bisection,
                      GError **error G_GNUC_UNUSED)
{
    add_alike(bisection, like, spans_count(numbers), spans_last(numbers), CULPRIT_NONE);
    return true;
}

Bisection *bisection_load(const Report *report, size_t n_workers, GError **error)
{
    g_autoptr(Bisection) bisection = bisection_new(report->records, n_workers, error);
    if (!bisection)
        g_prefix_error(error, "%s: ", report->path);
    if (!bisection || !report_each_batch(report, add_batch, bisection, error))
        return NULL;
    return g_steal_pointer(&bisection);
}

uint64_t bisection_runs(const Bisection *bisection)
{
    const uint64_t *results = bisection->results;
    return results[CULPRIT_PASS] + results[CULPRIT_FAIL] + results[CULPRIT_SET_ASIDE] +
           results[CULPRIT_UNTESTABLE];
}

bool bisection_is_out_of_budget(const Bisection *bisection)
{
    return bisection->options.max_runs && bisection_runs(bisection) >= bisection->options.max_runs;
}

bool bisection_has_evidence(const Bisection *bisection)
{
    return bisection->results[CULPRIT_PASS] || bisection->results[CULPRIT_FAIL] ||
           json_array_size(bisection->earlier);
}

bool bisection_is_hopeless(const Bisection *bisection)
{
    const CulpritGraph *graph = &bisection->history->graph;
    return !bisection_has_evidence(bisection) &&
           bisection_example(bisection, graph->old_end, CULPRIT_UNTESTABLE) &&
           bisection_example(bisection, graph->new_end, CULPRIT_UNTESTABLE);
}

double bisection_switch_cost(const Bisection *bisection)
{
    const json_t *given = json_object_get(bisection->question, "switch_cost");
    double run_seconds = costs_run_seconds(&bisection->costs);
    if (json_is_number(given))
        return json_number_value(given);
    return run_seconds > 0 ? costs_switch_seconds(&bisection->costs) / run_seconds
                           : culprit_default_options().switch_cost;
}

size_t bisection_next_commit(Bisection *bisection)
{
    CulpritTrial trial = { .board = bisection_board(bisection, NULL),
                           .commit = bisection->last_commit };
    bool goes_on = culprit_next(bisection->search, &trial) == CULPRIT_NEXT_RUN;
    return goes_on ? trial.commit : CULPRIT_NONE;
}
