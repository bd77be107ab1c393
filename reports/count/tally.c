#include "reports/count/tally.h"

#include "src/base/signals.h"
#include "src/model/case_order.h"

static void ending_free(void *data)
{
    StepEnding *ending = data;
    g_free(ending->what);
    g_array_unref(ending->numbers);
    g_free(ending);
}

static void step_tally_free(void *data)
{
    StepTally *step = data;
    g_hash_table_unref(step->ending_index);
    g_ptr_array_unref(step->endings);
    g_hash_table_unref(step->case_index);
    g_ptr_array_unref(step->cases);
    g_free(step);
}

static Tally *tally_new(const StepFilter *filter, const Spans *only)
{
    Tally *tally = g_new(Tally, 1);
    *tally = (Tally){ .filter = filter,
                      .only = only,
                      .steps = g_ptr_array_new_with_free_func(step_tally_free),
                      .cases = g_ptr_array_new(),
                      .commits = g_hash_table_new(NULL, NULL),
                      .step_index = g_hash_table_new(NULL, NULL),
                      .final_aborts =
                          g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
                      .retired = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                      .bad_before_abort = spans_new() };
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        tally->by_verdict[verdict] = spans_new();
    return tally;
}

void tally_free(Tally *tally)
{
    if (!tally)
        return;
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        g_array_unref(tally->by_verdict[verdict]);
    g_ptr_array_unref(tally->steps);
    g_ptr_array_unref(tally->cases);
    g_hash_table_unref(tally->commits);
    g_hash_table_unref(tally->step_index);
    g_array_unref(tally->bad_before_abort);
    g_hash_table_unref(tally->final_aborts);
    g_hash_table_unref(tally->retired);
    g_free(tally);
}

static char *describe_ending(const StepResult *step, bool names_signals)
{
    const Attempt *last = step_result_last_attempt(step);
    GString *text = g_string_new(NULL);
    if (last && last->timed_out)
        g_string_append(text, "returned <timeout>");
    else if (last && last->status && names_signals)
        g_string_append(text, status_words(last->status).text);
    else if (last && (last->status || step->outcome != OUTCOME_PASSED))
        g_string_append_printf(text, "returned %d", last->status);
    else
        g_string_append(text, step->outcome == OUTCOME_PASSED ? "OK" : outcome_name(step->outcome));
    if (step->reason)
        g_string_append_printf(text, " (%s)", step->reason);
    return g_string_free(text, false);
}

char *step_result_describe(const StepResult *step)
{
    return describe_ending(step, true);
}

char *step_result_describe_by_number(const StepResult *step)
{
    return describe_ending(step, false);
}

static StepTally *step_tally(Tally *tally, const StepResult *result, const char *round)
{
    StepTally *step = g_hash_table_lookup(tally->step_index, result->name);
    if (step)
        return step;
    step = g_new(StepTally, 1);
    *step = (StepTally){ .name = result->name,
                         .cat = result->cat,
                         .class_name = result->class_name,
                         .is_test = result->is_test,
                         .endings = g_ptr_array_new_with_free_func(ending_free),
                         .ending_index = g_hash_table_new(g_str_hash, g_str_equal),
                         .cases = g_ptr_array_new_with_free_func(g_free),
                         .case_index = g_hash_table_new(NULL, NULL) };
    for (; *round; round++)
        step->depth += *round == '.';
    g_ptr_array_add(tally->steps, step);
    g_hash_table_insert(tally->step_index, (void *)step->name, step);
    return step;
}

/* Cases mostly come in the order they did before, which `expected` turns into a shortcut. */
static CaseTally *case_tally(StepTally *step, const char *name, size_t expected)
{
    CaseTally *item = expected < step->cases->len ? step->cases->pdata[expected] : NULL;
    if (!item || item->name != name)
        item = g_hash_table_lookup(step->case_index, name);
    if (!item) {
        item = g_new(CaseTally, 1);
        *item =
            (CaseTally){ .name = name, .label = name, .step = step, .position = step->cases->len };
        g_ptr_array_add(step->cases, item);
        g_hash_table_insert(step->case_index, (void *)name, item);
    }
    return item;
}

const char *step_result_message(const StepResult *step)
{
    return json_get_text_or(step->data, "message", step->reason);
}

const Case *step_result_cases(const StepResult *step, Case *itself, size_t *count)
{
    *count = step->cases ? case_set_size(step->cases) : step->is_test;
    if (step->cases || !step->is_test)
        return *count ? case_set_at(step->cases, 0) : NULL;
    *itself = (Case){ .name = case_name_intern(step->name),
                      .message = (char *)step_result_message(step) };
    itself->counts[step->outcome] = 1;
    return itself;
}

static void add_cases(StepTally *step, const StepResult *result, uint64_t count)
{
    Case itself;
    size_t size;
    const Case *cases = step_result_cases(result, &itself, &size);
    for (size_t i = 0, expected = 0; i < size; i++) {
        const Case *seen = &cases[i];
        CaseTally *item = case_tally(step, seen->name, expected);
        expected = item->position + 1;
        for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
            item->counts[outcome] += count * seen->counts[outcome];
    }
}

static void add_ending(StepTally *step, const StepResult *result, const Spans *numbers)
{
    g_autofree char *what = step_result_describe(result);
    StepEnding *ending = g_hash_table_lookup(step->ending_index, what);
    if (!ending) {
        ending = g_new(StepEnding, 1);
        *ending = (StepEnding){ g_steal_pointer(&what), result->verdict,
                                result->outcome == OUTCOME_PASSED, spans_new() };
        g_ptr_array_add(step->endings, ending);
        g_hash_table_insert(step->ending_index, ending->what, ending);
    }
    spans_add_all(ending->numbers, numbers);
}

typedef struct {
    Tally *tally;
    const Spans *numbers;
    uint64_t count;
} TallyBatch;

static void add_step(StepResult *result, const char *round, void *context)
{
    const TallyBatch *batch = context;
    StepTally *step = step_tally(batch->tally, result, round);
    const Attempt *last = step_result_last_attempt(result);
    step->outcomes[result->outcome] += batch->count;
    step->verdicts[result->verdict] += batch->count;
    step->timed_out += last && last->timed_out ? batch->count : 0;
    step->attempts += result->attempts->len * batch->count;
    step->retried += result->attempts->len > 1 ? batch->count : 0;
    step->seconds += result->seconds * (double)batch->count;
    if (!result->rounds)
        add_ending(step, result, batch->numbers);
    add_cases(step, result, batch->count);
}

static Spans *final_aborts_of(Tally *tally, const char *origin)
{
    Spans *numbers = g_hash_table_lookup(tally->final_aborts, origin);
    if (!numbers)
        g_hash_table_insert(tally->final_aborts, (void *)origin, numbers = spans_new());
    return numbers;
}

static char *board_in_session(const char *origin, const char *board)
{
    return g_strconcat(board, "/", origin, NULL);
}

static void follow_sessions(Tally *tally, const Iteration *like, Verdict verdict,
                            const Spans *numbers)
{
    if (verdict == VERDICT_ABORT && !like->target)
        spans_add_all(final_aborts_of(tally, like->origin), numbers);
    else if (verdict == VERDICT_ABORT)
        g_hash_table_add(tally->retired, board_in_session(like->origin, like->target));
    if (spans_last(numbers) > tally->last_number) {
        tally->last_number = spans_last(numbers);
        tally->last_origin = like->origin;
        tally->ends_as_asked =
            iteration_yielded(like) ||
            (verdict != VERDICT_ABORT && iteration_verdict(like, NULL) == VERDICT_ABORT);
    }
}

/* A BatchFunc whose context is the tally. It never fails. */
static bool tally_add(const Iteration *like, const Spans *numbers, void *context,
                      G_GNUC_UNUSED GError **error)
{
    Tally *tally = context;
    g_autoptr(Spans) chosen = spans_chosen(numbers, tally->only);
    TallyBatch batch = { tally, chosen, spans_count(chosen) };
    if (!batch.count)
        return true;
    Verdict verdict = iteration_verdict(like, tally->filter);
    spans_add_all(tally->by_verdict[verdict], batch.numbers);
    follow_sessions(tally, like, verdict, batch.numbers);
    if (verdict == VERDICT_UNTESTABLE)
        tally->without_skips[iteration_verdict_without_skips(like, tally->filter)] += batch.count;
    if (verdict != VERDICT_ABORT) {
        tally->finished += batch.count;
        tally->seconds += like->seconds * (double)batch.count;
    } else if (steps_verdict(like->steps, tally->filter, VERDICT_UNTESTABLE) == VERDICT_BAD) {
        spans_add_all(tally->bad_before_abort, batch.numbers);
    }
    if (like->commit)
        g_hash_table_add(tally->commits, (void *)like->commit);
    tally->dirty |= like->dirty;
    iteration_walk(like, tally->filter, add_step, &batch);
    return true;
}

static bool has_board_left(const Tally *tally)
{
    size_t i;
    const json_t *board;
    json_array_foreach (tally->boards, i, board) {
        g_autofree char *key =
            board_in_session(tally->last_origin, json_get_text_or(board, "name", ""));
        if (!g_hash_table_contains(tally->retired, key))
            return true;
    }
    return false;
}

static void discount_earlier_aborts(Tally *tally)
{
    g_autoptr(Spans) earlier = spans_new();
    if (tally->finished && has_board_left(tally))
        spans_add(earlier, 0, tally->last_number);
    for (Verdict verdict = 0; verdict < VERDICT_ABORT; verdict++)
        spans_add(earlier, 0, spans_last(tally->by_verdict[verdict]));
    Spans *standing = final_aborts_of(tally, tally->last_origin);
    spans_sort(standing);
    g_autoptr(Spans) past = spans_without(earlier, standing);
    spans_sort(tally->bad_before_abort);
    g_autoptr(Spans) aborted = tally->by_verdict[VERDICT_ABORT];
    g_autoptr(Spans) still_bad = spans_within(tally->bad_before_abort, past);
    tally->by_verdict[VERDICT_ABORT] = spans_without(aborted, past);
    tally->earlier_aborts = spans_count(aborted) - spans_count(tally->by_verdict[VERDICT_ABORT]);
    spans_add_all(tally->by_verdict[VERDICT_BAD], still_bad);
    spans_sort(tally->by_verdict[VERDICT_BAD]);
}

static void label_cases(Tally *tally)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) shared = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < tally->cases->len; i++) {
        void *name = (void *)((CaseTally *)tally->cases->pdata[i])->name;
        if (!g_hash_table_add(seen, name))
            g_hash_table_add(shared, name);
    }
    for (size_t i = 0; i < tally->cases->len; i++) {
        CaseTally *item = tally->cases->pdata[i];
        if (g_hash_table_contains(shared, item->name)) {
            g_autofree char *label = g_strconcat(item->step->name, "/", item->name, NULL);
            item->label = case_name_intern(label);
        }
    }
}

/* A case that died before any iteration had told its name joins the case in that place. */
static void name_running_cases(StepTally *step)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < step->cases->len; i++)
        g_ptr_array_add(names, (void *)((CaseTally *)step->cases->pdata[i])->name);
    for (size_t i = step->cases->len, tried = 0; i-- > 0 && tried < CASE_ORDER_LOOK_UP_LIMIT;) {
        CaseTally *item = step->cases->pdata[i];
        if (item->counts[OUTCOME_PASSED] || !case_is_unnamed(item->name))
            continue;
        tried++;
        CaseTally *named =
            g_hash_table_lookup(step->case_index, case_order_find(names, item->name));
        if (!named)
            continue;
        for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
            named->counts[outcome] += item->counts[outcome];
        g_hash_table_insert(step->case_index, (void *)item->name, named);
        g_ptr_array_remove_index(step->cases, i);
    }
}

/* Call it once, after the last addition and before reading. */
static void tally_finish(Tally *tally)
{
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        spans_sort(tally->by_verdict[verdict]);
    discount_earlier_aborts(tally);
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        tally->verdicts[verdict] = spans_count(tally->by_verdict[verdict]);
    for (size_t i = 0; i < tally->steps->len; i++) {
        StepTally *step = tally->steps->pdata[i];
        name_running_cases(step);
        g_ptr_array_extend(tally->cases, step->cases, NULL, NULL);
        for (size_t j = 0; j < step->endings->len; j++)
            spans_sort(((StepEnding *)step->endings->pdata[j])->numbers);
    }
    label_cases(tally);
}

Tally *tally_report(const Report *report, const StepFilter *filter, const Spans *only,
                    GError **error)
{
    g_autoptr(Tally) tally = tally_new(filter, only);
    tally->boards = json_object_get(report->settings, "targets");
    if (!report_each_batch(report, tally_add, tally, error))
        return NULL;
    tally_finish(tally);
    return g_steal_pointer(&tally);
}

uint64_t tally_iterations(const Tally *tally)
{
    uint64_t total = 0;
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        total += tally->verdicts[verdict];
    return total;
}

Verdict tally_verdict(const Tally *tally, double allowed_bad_percent)
{
    enum { SKIPS_PER_PASS = 10 };
    uint64_t counts[VERDICT_COUNT];
    memcpy(counts, tally->verdicts, sizeof counts);
    counts[VERDICT_UNTESTABLE] -=
        tally->without_skips[VERDICT_NA] + tally->without_skips[VERDICT_BAD];
    counts[VERDICT_BAD] += tally->without_skips[VERDICT_BAD];
    Verdict verdict = verdict_of_many(counts, allowed_bad_percent);
    bool lacks_evidence = verdict == VERDICT_GOOD &&
                          tally->without_skips[VERDICT_NA] > SKIPS_PER_PASS * counts[VERDICT_GOOD];
    return verdict == VERDICT_NA || lacks_evidence ? VERDICT_UNTESTABLE : verdict;
}

Spans *spans_chosen(const Spans *numbers, const Spans *only)
{
    return only ? spans_within(numbers, only) : g_array_ref((Spans *)numbers);
}

uint64_t outcomes_total(const uint64_t counts[OUTCOME_COUNT])
{
    uint64_t total = 0;
    for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        total += counts[outcome];
    return total;
}
