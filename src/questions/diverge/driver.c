#include "src/questions/diverge/driver.h"

#include "reports/render/figure.h"
#include "src/base/clock.h"
#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/signals.h"
#include "src/monitor/watch.h"
#include "src/questions/diverge/answer.h"
#include "src/questions/diverge/coverage.h"
#include "src/questions/diverge/example.h"
#include "src/questions/diverge/parts.h"
#include "src/questions/diverge/starts.h"

enum {
    DEFAULT_CASES = 10000,
    DEFAULT_SUITE_CASES = 2000,
    DEFAULT_SECONDS = 10,
    STOPPED_ALLOWANCE = 100, /* beyond the cases that finished, before the search gives up */
    SUITE_BATCH = 256,
    PAUSE_US = 100000,
    WHOLE = -1, /* the part of a report that has only one function */
    MAX_SHAPES = 20000,
    RECORD_MS = 250,
    GRACE_MS = 200, /* for a batch to end by itself, which spares a restart */
};

typedef struct {
    Session *session;
    VersionPair *pair;
    int part; /* its index, or WHOLE */
    Judge judge;
    Coverage *coverage;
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

static void count_case(DivergeRun *run, CaseKind kind)
{
    run->counts[kind]++;
    run->n_cases++;
}

static void learn(DivergeRun *run, CaseResult result, const json_t *news)
{
    /* Mutating an input that hangs would mostly give more of those. */
    bool hangs = result.kind == CASE_STOPPED || result.kind >= CASE_OLD_TIMEOUT;
    InputFeedback feedback = { .is_new = result.is_new && !hangs,
                               .is_mismatch = case_is_mismatch(result.kind) && !hangs,
                               .is_costly = result.is_costly };
    coverage_add(run->coverage, news, &feedback);
    feedback.is_covering &= !hangs && !result.is_costly;
    feedback.is_on_target &= !hangs;
    if (run->search)
        input_search_record(run->search, current_input(run), feedback);
    g_strfreev(feedback.hints);
    run->used++;
    count_case(run, result.kind);
}

static Figure case_key(const DivergeRun *run)
{
    return figure("%" G_GUINT64_FORMAT, run->n_cases + 1);
}

static bool replay(DivergeRun *run, const json_t *record, GError **error)
{
    /* An earlier release drew other inputs. Its cases count, but the search starts afresh. */
    bool is_foreign = !json_object_get(record, "news") && run->search;
    CaseResult result;
    for (const char *at = json_get_text_or(record, "results", "");
         case_result_read(&at, &result);) {
        run->has_example[result.kind] = true;
        if (is_foreign) {
            count_case(run, result.kind);
            continue;
        }
        g_autoptr(GPtrArray) next = next_inputs(run, 1);
        if (!next->len)
            return fail(error, "%s holds more cases than there are inputs", run->session->path);
        const json_t *news = json_object_get(record, "news");
        learn(run, result, news ? json_object_get(news, case_key(run).text) : NULL);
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

/* A record of type "cases" holds about RECORD_MS of work. Its "results" and "news" replay the
 * search. With several functions, the header lists "parts", and each record names its "part". */
static void start_record(DivergeRun *run)
{
    json_decref(run->record);
    run->record = json_pack("{sss{}s{}}", "type", "cases", "groups", "news");
    if (run->part != WHOLE)
        json_object_set_new(run->record, "part", json_integer(run->part));
    g_string_truncate(run->results, 0);
    run->recorded_at = g_get_monotonic_time();
}

static bool write_record(DivergeRun *run, GError **error)
{
    json_object_set_new(run->record, "results", json_string(run->results->str));
    json_object_set_new(run->record, "seconds", json_real(seconds_since(run->started)));
    g_autofree char *unseen = pair_find_unseen(run->pair);
    if (unseen)
        json_object_set_new(run->record, "unseen", json_text(unseen));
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

static bool is_exact(const TraceRules *rules)
{
    return rules->must == MUST_EQUAL && rules->tolerance == 0 && !rules->accepts &&
           !rules->ignores_effects;
}

static void note_aside(DivergeRun *run, const Judged *judged)
{
    g_autofree char *what = trace_differing_aside(judged->traces[OLD], judged->traces[NEW]);
    g_autofree char *text = what ? g_strconcat("differs in ", what, NULL) : NULL;
    if (text)
        json_object_set_new(run->record, "unseen", json_text(text));
}

static void note_details(DivergeRun *run, const Judged *judged)
{
    const Difference *found = &judged->difference;
    const Trace *old = judged->traces[OLD];
    bool agree = found->kind == CASE_SAME || found->kind == CASE_UNREACHED;
    if (agree && run->pair->is_single)
        json_append_at(run->record, "saved", suite_case(judged->input, old));
    if (agree && old->ending != END_RETURN)
        count_in(run->record, old->ending == END_RAISE ? "raised" : "crashed");
    if (agree && (old->is_cut || judged->traces[NEW]->is_cut))
        count_in(run->record, "cut");
    if (agree && judged->traces[NEW]->is_opaque)
        count_in(run->record, "opaque");
    if (found->kind == CASE_SAME && !run->pair->is_single && is_exact(&run->judge.rules))
        note_aside(run, judged);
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
    /* An adapter tells what it runs only once, and has just told that of inputs that are no cases.
     */
    adapter_stop(run->pair->adapters[OLD]);
    adapter_stop(run->pair->adapters[NEW]);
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
    g_autoptr(json_t) news = coverage_news(run->coverage, judged->traces);
    bool is_first = needs_example(run, judged);
    if (is_first && !add_example(run, judged, error))
        return false;
    CaseKind kind = judged->difference.kind;
    CaseResult result = { kind, is_new_shape(run, judged), judged->is_costly };
    case_result_append(run->results, result);
    note_details(run, judged);
    if (news)
        json_object_set(json_object_get(run->record, "news"), case_key(run).text, news);
    learn(run, result, news);
    return !is_first || write_record(run, error);
}

/* A budget in cases, or in time, lifts the default of the other. A suite is checked whole. True if
 * the budget is the default. */
static bool read_budget(const DivergeRun *run, guint64 *cases, double *seconds)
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
    return is_default;
}

static bool has_found_nothing(const DivergeRun *run)
{
    for (CaseKind kind = CASE_NONDETERMINISTIC; kind < CASE_KINDS; kind++)
        if (run->counts[kind])
            return false;
    return true;
}

/* No doubt remains once every input was tried. A user who names what to compare, or allows it to
 * differ, may well expect a changed constant not to show. */
static CoverageDoubt doubt_of(const DivergeRun *run)
{
    if (!has_found_nothing(run) || (run->is_used_up && run->search))
        return DOUBT_NOTHING;
    return run->pair->has_points || !is_exact(&run->judge.rules) ? DOUBT_OUTCOMES : DOUBT_CONSTANTS;
}

/* Changed code with no mismatch so far gets all the time before it is called the same. */
static bool deserves_more(const DivergeRun *run)
{
    if (!has_found_nothing(run))
        return false;
    g_autoptr(json_t) summary = coverage_summary(run->coverage, DOUBT_NOTHING);
    return json_get_int(summary, "changed_lines") > 0;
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
    bool is_default = read_budget(run, &most, &seconds);
    while ((seconds <= 0 || seconds_since(run->started) < seconds) && !is_told_to_stop(run)) {
        gint64 deadline = seconds > 0 ? run->started + (gint64)(MIN(seconds, 1e9) * 1e6) : 0;
        guint64 finished = run->n_cases - run->counts[CASE_STOPPED];
        if (finished >= most && is_default && deserves_more(run))
            most = finished + DEFAULT_CASES;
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

/* What an earlier session stored about this part: its header; else NULL. */
static const json_t *earlier_facts(const Session *session, int part)
{
    if (!session->resumed || part == WHOLE)
        return session->resumed ? session->header : NULL;
    const json_t *record = diverge_part_record(session->resumed, part);
    return json_object_get(record, "facts");
}

static bool record_part(Session *session, int part, const char *key, json_t *value, GError **error)
{
    g_autoptr(json_t) record = json_pack("{sssiso}", "type", "part", "part", part, key, value);
    return journal_append_record(session->journal, record, error);
}

static bool check_unchanged(const DivergeRun *run, const json_t *earlier, GError **error)
{
    /* An earlier release knew other types, and so only its sources can be checked. */
    bool is_foreign = !json_object_get(earlier, "outlines");
    if (is_foreign && run->pair->is_single)
        return fail(error,
                    "an earlier release saved %s: it can be checked against, but not added to",
                    run->session->path);
    const char *key;
    json_t *fact;
    json_object_foreach (run->pair->facts, key, fact)
        if ((!is_foreign || g_str_equal(key, "digests")) &&
            !json_equal(fact, json_object_get(earlier, key)))
            return fail(error, "the sources have changed since %s was begun", run->session->path);
    return true;
}

static bool replay_earlier(DivergeRun *run, const json_t *earlier, GError **error)
{
    if (!check_unchanged(run, earlier, error))
        return false;
    const json_t *records = run->session->resumed->records;
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        if ((run->part == WHOLE || json_get_int(record, "part") == run->part) &&
            !replay(run, record, error))
            return false;
    }
    return true;
}

static bool begin_session(Session *session, GError **error)
{
    if (!session_begin(session, error))
        return false;
    session_start_watch(session, "");
    watch_set_ending(session->watch, "finished");
    return true;
}

static bool begin(DivergeRun *run, GError **error)
{
    Session *session = run->session;
    const VersionPair *pair = run->pair;
    if (pair->suite)
        json_object_set_new(pair->facts, "suite_cases", json_integer(pair->suite->inputs->len));
    if (json_array_size(pair->starts))
        json_object_set(pair->facts, "starts", pair->starts);
    const json_t *earlier = earlier_facts(session, run->part);
    if (earlier && !replay_earlier(run, earlier, error))
        return false;
    if (run->part != WHOLE)
        return record_part(session, run->part, "facts", json_incref(pair->facts), error);
    if (!earlier)
        json_object_update(session->header, pair->facts);
    if (!earlier && pair->is_single && pair->outline_text)
        json_object_set_new(session->header, "outline", json_text(pair->outline_text));
    return begin_session(session, error);
}

static InputSearch *start_search(const VersionPair *pair, GError **error)
{
    g_autoptr(GPtrArray) starts = starts_fit(pair->starts, pair->arguments, error);
    if (!starts) {
        g_prefix_error(error, "with the types %s: ", json_get_text(pair->facts, "parameters"));
        return NULL;
    }
    InputSearch *search = input_search_new(pair->arguments, pair->draw);
    for (unsigned i = 0; i < starts->len; i++)
        input_search_add_example(search, g_steal_pointer(&starts->pdata[i]));
    return search;
}

static bool check_function(Session *session, VersionPair *pair, int part, GError **error)
{
    g_autoptr(InputSearch) search = pair->suite ? NULL : start_search(pair, error);
    if (!pair->suite && !search)
        return false;
    g_autoptr(Coverage) coverage = coverage_new(pair);
    g_autoptr(GHashTable) shapes = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) results = g_string_new(NULL);
    DivergeRun run = { .session = session,
                       .pair = pair,
                       .part = part,
                       .coverage = coverage,
                       .search = search,
                       .shapes = shapes,
                       .results = results,
                       .started = g_get_monotonic_time() };
    judge_init(&run.judge, pair, session->options);
    if (!begin(&run, error))
        return false;
    start_record(&run);
    g_autoptr(GError) failure = NULL;
    bool is_well = explore(&run, &failure) || signals_caught();
    if (!is_well)
        g_propagate_error(error, g_steal_pointer(&failure));
    json_object_update_new(run.record, coverage_summary(coverage, doubt_of(&run)));
    is_well &= write_record(&run, is_well ? error : NULL);
    if (!is_well || signals_caught())
        watch_set_ending(session->watch, is_well ? "interrupted" : "failed");
    json_decref(run.record);
    g_clear_error(&run.judge.user_error);
    console_live(NULL);
    return is_well;
}

/* A function that cannot be loaded has no verdict, and the others go on. */
static bool check_part(Session *session, const json_t *part, int index, GError **error)
{
    const char *function = json_get_text_or(part, "function", "");
    console_say(CONSOLE_PROGRESS, "checking %s", function);
    g_autoptr(json_t) options =
        json_with(json_deep_copy(session->options),
                  json_pack("{sssb}", "function", function, "unasked", true));
    g_autoptr(GError) why = NULL;
    g_autoptr(VersionPair) pair = pair_start(json_object_get(part, "versions"), options, &why);
    if (pair && pair_prepare(pair, options, NULL, &why))
        return check_function(session, pair, index, error);
    return signals_caught() || record_part(session, index, "error", json_text(why->message), error);
}

static bool check_parts(Session *session, GError **error)
{
    const json_t *parts = json_object_get(session->header, "parts");
    bool is_well = begin_session(session, error);
    for (size_t i = 0; is_well && i < json_array_size(parts) && !signals_caught(); i++) {
        const json_t *part = json_array_get(parts, i);
        if (!json_get_text(part, "error") && json_array_size(json_object_get(part, "versions")))
            is_well = check_part(session, part, (int)i, error);
    }
    return is_well;
}

bool diverge_run(Session *session, GError **error)
{
    const json_t *versions = json_object_get(session->header, "versions");
    if (json_object_get(session->header, "parts"))
        return check_parts(session, error);
    bool is_of_revisions = !session->resumed && parts_are_of_revisions(versions);
    g_autoptr(VersionPair) pair =
        is_of_revisions ? NULL : pair_start(versions, session->options, error);
    json_t *parts = is_of_revisions ? parts_of_revisions(versions, session->options, error)
                    : pair && !session->resumed ? parts_of_pair(pair, versions, session->options)
                                                : NULL;
    if (parts) {
        g_clear_pointer(&pair, pair_free);
        json_object_set_new(session->header, "parts", parts);
        return check_parts(session, error);
    }
    return pair &&
           pair_prepare(pair, session->options, json_object_get(session->header, "starts"),
                        error) &&
           check_function(session, pair, WHOLE, error);
}
