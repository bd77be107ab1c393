#include "src/questions/diverge/driver.h"

#include "reports/render/figure.h"
#include "src/base/clock.h"
#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/signals.h"
#include "src/monitor/watch.h"
#include "src/questions/diverge/answer.h"
#include "src/questions/diverge/example.h"
#include "stats/search/inputs/search.h"

enum {
    DEFAULT_CASES = 10000,
    DEFAULT_SUITE_CASES = 2000,
    DEFAULT_SECONDS = 10,
    STOPPED_ALLOWANCE = 100, /* beyond the cases that finished, before the search gives up */
    SUITE_BATCH = 256,
    PAUSE_US = 100000,
    MAX_SHAPES = 20000,
    RECORD_MS = 250,
    GRACE_MS = 200, /* for a batch to end by itself, which spares a restart */
};

typedef struct {
    Session *session;
    VersionPair *pair;
    Judge judge;
    InputSearch *search; /* NULL with a suite */
    const InputBatch *batch;
    unsigned used; /* of the batch */
    GHashTable *shapes;
    guint64 counts[CASE_KINDS], n_cases;
    bool has_example[CASE_KINDS];
    bool is_used_up;
    gint64 started;   /* earlier sessions' time counts */
    json_t *record;   /* what is not in the report yet */
    GString *results; /* likewise */
    gint64 recorded_at;
} DivergeRun;

/* The inputs that come next, borrowed. */
static GPtrArray *next_inputs(DivergeRun *run, guint64 most)
{
    const SavedSuite *suite = run->pair->suite;
    if (!suite && (!run->batch || run->used == run->batch->inputs->len)) {
        run->batch = input_search_next(run->search);
        run->used = 0;
    }
    const GPtrArray *all = suite ? suite->inputs : run->batch->encoded;
    GPtrArray *inputs = g_ptr_array_new();
    for (unsigned i = run->used; i < all->len && inputs->len < MIN(most, SUITE_BATCH); i++)
        g_ptr_array_add(inputs, all->pdata[i]);
    return inputs;
}

static const Input *current_input(const DivergeRun *run)
{
    return run->search ? run->batch->inputs->pdata[run->used] : NULL;
}

static void learn(DivergeRun *run, CaseResult result)
{
    /* Mutating an input that hangs would mostly give more of those. */
    bool hangs = result.kind == CASE_STOPPED || result.kind >= CASE_OLD_TIMEOUT;
    if (run->search)
        input_search_record(run->search, current_input(run),
                            (InputFeedback){ result.is_new && !hangs,
                                             case_is_mismatch(result.kind) && !hangs,
                                             result.is_costly });
    run->used++;
    run->counts[result.kind]++;
    run->n_cases++;
}

static bool replay(DivergeRun *run, const json_t *record, GError **error)
{
    CaseResult result;
    for (const char *at = json_get_text_or(record, "results", "");
         case_result_read(&at, &result);) {
        g_autoptr(GPtrArray) next = next_inputs(run, 1);
        if (!next->len)
            return fail(error, "%s holds more cases than there are inputs", run->session->path);
        learn(run, result);
        run->has_example[result.kind] = true;
    }
    const json_t *shapes = json_object_get(record, "shapes");
    for (size_t i = 0; i < json_array_size(shapes); i++)
        g_hash_table_add(run->shapes,
                         GUINT_TO_POINTER(json_integer_value(json_array_get(shapes, i))));
    if (json_object_get(record, "seconds"))
        run->started = g_get_monotonic_time() - (gint64)(json_get_number(record, "seconds") * 1e6);
    return true;
}

static void count_in(json_t *object, const char *key)
{
    json_set_count(object, key, json_get_int(object, key) + 1);
}

static void start_record(DivergeRun *run)
{
    json_decref(run->record);
    run->record = json_pack("{sss{}}", "type", "cases", "groups");
    g_string_truncate(run->results, 0);
    run->recorded_at = g_get_monotonic_time();
}

static bool write_record(DivergeRun *run, GError **error)
{
    json_object_set_new(run->record, "results", json_string(run->results->str));
    json_object_set_new(run->record, "seconds", json_real(seconds_since(run->started)));
    bool written = journal_append_record(run->session->journal, run->record, error);
    start_record(run);
    guint64 mismatches = 0;
    for (CaseKind kind = CASE_VALUE; kind < CASE_KINDS; kind++)
        mismatches += run->counts[kind];
    g_autofree char *line =
        g_strdup_printf("%" G_GUINT64_FORMAT " cases, %" G_GUINT64_FORMAT " mismatch, %.1fs",
                        run->n_cases, mismatches, seconds_since(run->started));
    console_live(line);
    watch_set_status(run->session->watch, line);
    return written;
}

static bool is_new_shape(DivergeRun *run, const Judged *judged)
{
    guint64 both = trace_shape(judged->traces[OLD]) * 31 + trace_shape(judged->traces[NEW]);
    guint32 shape = (guint32)(both >> 32 ^ both);
    if (g_hash_table_size(run->shapes) >= MAX_SHAPES ||
        !g_hash_table_add(run->shapes, GUINT_TO_POINTER(shape)))
        return false;
    json_append_at(run->record, "shapes", json_integer(shape));
    return true;
}

static void note_details(DivergeRun *run, const Judged *judged)
{
    const Difference *found = &judged->difference;
    const Trace *old = judged->traces[OLD];
    bool agree = found->kind == CASE_SAME || found->kind == CASE_UNREACHED;
    if (agree && run->pair->is_single)
        json_append_at(run->record, "saved", suite_case(judged->input, old));
    if (agree && trace_endings_differ(old, judged->traces[NEW], run->judge.rules.tolerance))
        count_in(run->record, "raised_later");
    else if (agree && old->ending != END_RETURN)
        count_in(run->record, old->ending == END_RAISE ? "raised" : "crashed");
    if (agree && (old->is_cut || judged->traces[NEW]->is_cut))
        count_in(run->record, "cut");
    if (agree && judged->traces[NEW]->is_opaque)
        count_in(run->record, "opaque");
    if (!case_is_mismatch(found->kind))
        return;
    if (run->pair->has_points && !old->entries->len && !judged->traces[NEW]->entries->len)
        count_in(run->record, "unreached_mismatches");
    for (unsigned group = 0; group < run->pair->pairing.n_groups; group++)
        if (found->groups_differing >> group & 1)
            count_in(json_object_get(run->record, "groups"), figure("%u", group).text);
}

static bool needs_example(const DivergeRun *run, const Judged *judged)
{
    CaseKind kind = judged->difference.kind;
    return kind >= CASE_NONDETERMINISTIC && !run->has_example[kind];
}

/* Confirming may change the case's kind to one that has its example. This time is not the
 * search's, or one endless loop would spend a short budget. */
static bool add_example(DivergeRun *run, Judged *judged, GError **error)
{
    gint64 before = g_get_monotonic_time();
    if (!judge_confirm(&run->judge, judged, error))
        return false;
    if (!needs_example(run, judged))
        return true;
    json_t *example = example_make(&run->judge, judged, current_input(run), error);
    if (!example)
        return false;
    json_object_set_new(example, "case", json_integer((json_int_t)run->n_cases + 1));
    console_say(CONSOLE_PROGRESS, "case %" G_GUINT64_FORMAT ": %s: %.200s", run->n_cases + 1,
                json_get_text(example, "kind"), json_get_text(example, "call"));
    json_append_at(run->record, "examples", example);
    run->has_example[judged->difference.kind] = true;
    run->started += g_get_monotonic_time() - before;
    return true;
}

static bool take_case(DivergeRun *run, Judged *judged, GError **error)
{
    bool is_first = needs_example(run, judged);
    if (is_first && !add_example(run, judged, error))
        return false;
    CaseKind kind = judged->difference.kind;
    CaseResult result = { kind, is_new_shape(run, judged), judged->is_costly };
    case_result_append(run->results, result);
    note_details(run, judged);
    learn(run, result);
    return !is_first || write_record(run, error);
}

/* A budget in cases, or in time, lifts the default of the other. A suite is checked whole. */
static void read_budget(const DivergeRun *run, guint64 *cases, double *seconds)
{
    const json_t *options = run->session->options;
    bool is_default = !json_object_get(options, "cases") && !json_object_get(options, "time") &&
                      !run->pair->suite;
    *cases = !is_default            ? json_get_int(options, "cases")
             : run->pair->is_single ? DEFAULT_SUITE_CASES
                                    : DEFAULT_CASES;
    *seconds = is_default ? DEFAULT_SECONDS : json_get_number(options, "time");
    if (!*cases)
        *cases = G_MAXUINT64;
}

/* Waits out a pause, which takes nothing from the budget: that would pass for a full search. */
static bool is_told_to_stop(DivergeRun *run)
{
    WatchOrder order;
    while ((order = watch_order(run->session->watch, 0)) == ORDER_PAUSE && !signals_caught()) {
        g_usleep(PAUSE_US);
        run->started += PAUSE_US;
    }
    if (order == ORDER_STOP)
        watch_set_ending(run->session->watch, "timed out");
    return order != ORDER_RUN;
}

static bool explore(DivergeRun *run, GError **error)
{
    guint64 most;
    double seconds;
    read_budget(run, &most, &seconds);
    while ((seconds <= 0 || seconds_since(run->started) < seconds) && !is_told_to_stop(run)) {
        gint64 deadline = seconds > 0 ? run->started + (gint64)(MIN(seconds, 1e9) * 1e6) : 0;
        guint64 finished = run->n_cases - run->counts[CASE_STOPPED];
        if (finished >= most ||
            (!deadline && run->counts[CASE_STOPPED] > finished + STOPPED_ALLOWANCE))
            break;
        g_autoptr(GPtrArray) inputs = next_inputs(run, most - finished);
        run->is_used_up = !inputs->len;
        if (run->is_used_up)
            break;
        g_autoptr(GPtrArray) cases =
            judge_inputs(&run->judge, inputs, deadline ? deadline + 1000 * GRACE_MS : 0, error);
        if (!cases)
            return false;
        for (unsigned i = 0; i < cases->len; i++)
            if (!take_case(run, cases->pdata[i], error))
                return false;
        if (g_get_monotonic_time() > run->recorded_at + 1000 * RECORD_MS &&
            !write_record(run, error))
            return false;
    }
    json_object_set_new(run->record, "end", json_string(run->is_used_up ? "inputs" : "budget"));
    return true;
}

static bool begin(DivergeRun *run, GError **error)
{
    Session *session = run->session;
    const VersionPair *pair = run->pair;
    if (pair->suite)
        json_object_set_new(pair->facts, "suite_cases", json_integer(pair->suite->inputs->len));
    if (!session->resumed)
        json_object_update(session->header, pair->facts);
    const char *key;
    json_t *fact;
    json_object_foreach (pair->facts, key, fact)
        if (!json_equal(fact, json_object_get(session->header, key)))
            return fail(error, "the sources have changed since %s was begun", session->path);
    const json_t *records = session->resumed ? session->resumed->records : NULL;
    for (size_t i = 0; i < json_array_size(records); i++)
        if (!replay(run, json_array_get(records, i), error))
            return false;
    return session_begin(session, error);
}

bool diverge_run(Session *session, GError **error)
{
    g_autoptr(VersionPair) pair =
        pair_open(json_object_get(session->header, "versions"), session->options, error);
    if (!pair)
        return false;
    g_autoptr(InputSearch) search =
        pair->suite ? NULL : input_search_new(pair->arguments, pair->draw);
    g_autoptr(GHashTable) shapes = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) results = g_string_new(NULL);
    DivergeRun run = { .session = session,
                       .pair = pair,
                       .search = search,
                       .shapes = shapes,
                       .results = results,
                       .started = g_get_monotonic_time() };
    judge_init(&run.judge, pair, session->options);
    if (!begin(&run, error))
        return false;
    session_start_watch(session, "");
    watch_set_ending(session->watch, "finished");
    start_record(&run);
    g_autoptr(GError) failure = NULL;
    bool is_well = explore(&run, &failure) || signals_caught();
    if (!is_well)
        g_propagate_error(error, g_steal_pointer(&failure));
    is_well &= write_record(&run, is_well ? error : NULL);
    if (!is_well || signals_caught())
        watch_set_ending(session->watch, is_well ? "interrupted" : "failed");
    json_decref(run.record);
    g_clear_error(&run.judge.user_error);
    console_live(NULL);
    return is_well;
}
