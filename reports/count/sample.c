#include "reports/count/sample.h"

#include "reports/count/judge.h"
#include "src/base/error.h"
#include "src/model/case_order.h"
#include "src/model/condition.h"
#include "src/model/lapse.h"

const char *measure_name(Measure measure)
{
    static const char *const names[] = { "bad-iterations", "untestable-iterations", "errors",
                                         "failures" };
    return measure < MEASURE_BAD_ITERATIONS ? step_fault_names[measure]
                                            : names[measure - MEASURE_BAD_ITERATIONS];
}

static void step_free(void *data)
{
    SampleStep *step = data;
    g_array_unref(step->cases);
    g_hash_table_unref(step->index);
    g_free(step);
}

static void board_free(void *data)
{
    SampleBoard *board = data;
    g_array_unref(board->checks);
    g_ptr_array_unref(board->steps);
    g_hash_table_unref(board->index);
    g_free(board);
}

Sample *sample_new(const char *name, const StepFilter *filter)
{
    Sample *sample = g_new(Sample, 1);
    *sample = (Sample){ .name = g_utf8_make_valid(name, -1),
                        .filter = filter,
                        .boards = g_ptr_array_new_with_free_func(board_free),
                        .history = history_begin(),
                        .commits = g_ptr_array_new(),
                        .categories = g_hash_table_new(NULL, NULL),
                        .notes = g_ptr_array_new_with_free_func(g_free) };
    return sample;
}

void sample_free(Sample *sample)
{
    if (!sample)
        return;
    g_free(sample->name);
    g_free(sample->shortfall);
    metric_table_free(sample->metrics);
    g_strfreev(sample->steps_given);
    history_clear(&sample->history);
    g_ptr_array_unref(sample->boards);
    g_ptr_array_unref(sample->commits);
    g_hash_table_unref(sample->categories);
    g_ptr_array_unref(sample->notes);
    g_free(sample);
}

void sample_note(Sample *sample, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *note = g_utf8_make_valid(text, -1);
    if (!g_ptr_array_find_with_equal_func(sample->notes, note, g_str_equal, NULL))
        g_ptr_array_add(sample->notes, g_steal_pointer(&note));
}

void sample_falls_short(Sample *sample, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!sample->shortfall)
        sample->shortfall = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

static SampleBoard *board_of(Sample *sample, const char *name)
{
    name = name ? name : g_intern_static_string("");
    for (size_t i = 0; i < sample->boards->len; i++)
        if (((SampleBoard *)sample->boards->pdata[i])->name == name)
            return sample->boards->pdata[i];
    SampleBoard *board = g_new(SampleBoard, 1);
    *board = (SampleBoard){ .name = name,
                            .checks = g_array_new(false, false, sizeof(SampleCheck)),
                            .steps = g_ptr_array_new_with_free_func(step_free),
                            .index = g_hash_table_new(NULL, NULL) };
    g_ptr_array_add(sample->boards, board);
    return board;
}

static SampleStep *step_of(SampleBoard *board, const char *name)
{
    SampleStep *step = g_hash_table_lookup(board->index, name);
    if (!step) {
        step = g_new(SampleStep, 1);
        *step = (SampleStep){ .name = name,
                              .cases = g_array_new(false, false, sizeof(SampleCase)),
                              .index = g_hash_table_new(NULL, NULL) };
        g_ptr_array_add(board->steps, step);
        g_hash_table_insert(board->index, (void *)name, step);
    }
    return step;
}

static size_t case_position(SampleStep *step, const char *name)
{
    size_t known = GPOINTER_TO_SIZE(g_hash_table_lookup(step->index, name));
    if (known)
        return known - 1;
    g_array_append_vals(step->cases,
                        &(SampleCase){ .name = name, .unnamed = case_is_unnamed(name) }, 1);
    g_hash_table_insert(step->index, (void *)name, GSIZE_TO_POINTER(step->cases->len));
    return step->cases->len - 1;
}

static SampleCase *case_at(const SampleStep *step, size_t position)
{
    return &g_array_index(step->cases, SampleCase, position);
}

static Series *check_of(SampleBoard *board, const char *step, Measure measure)
{
    for (size_t i = 0; i < board->checks->len; i++) {
        SampleCheck *check = &g_array_index(board->checks, SampleCheck, i);
        if (check->step == step && check->measure == measure)
            return &check->series;
    }
    g_array_append_vals(board->checks, &(SampleCheck){ step, .measure = measure }, 1);
    return &g_array_index(board->checks, SampleCheck, board->checks->len - 1).series;
}

static void add_outcome(Sample *sample, Series *series, Outcome outcome)
{
    uint32_t each[OUTCOME_COUNT] = { 0 };
    each[outcome] = 1;
    series_add(series, &sample->history, each);
}

static void add_check(Sample *sample, SampleBoard *board, const char *step, Measure measure,
                      bool happened)
{
    add_outcome(sample, check_of(board, step, measure), happened ? OUTCOME_FAILED : OUTCOME_PASSED);
}

static Outcome outcome_besides_cases(const StepResult *result)
{
    Verdict verdict = step_result_besides_cases(result);
    return verdict == VERDICT_BAD          ? OUTCOME_FAILED
           : verdict == VERDICT_UNTESTABLE ? OUTCOME_ERROR
                                           : OUTCOME_PASSED;
}

static void add_step(Sample *sample, SampleBoard *board, const StepResult *result)
{
    size_t size = case_set_size(result->cases);
    if (!size && (!result->is_test || (result->cases && result->verdict == VERDICT_NA)))
        return;
    SampleStep *step = step_of(board, result->name);
    add_outcome(sample, &step->whole, result->outcome);
    sample->has_cases |= size > 0;
    Outcome own = size ? outcome_besides_cases(result) : result->outcome;
    /* Cases mostly come in the order they did before, which spares the look-up. */
    for (size_t i = 0, position = 0; i < size; i++, position++) {
        const Case *seen = case_set_at(result->cases, i);
        if (position >= step->cases->len || case_at(step, position)->name != seen->name)
            position = case_position(step, seen->name);
        if (seen->counts[OUTCOME_FAILED] && case_at(step, position)->unnamed)
            own = OUTCOME_FAILED;
        series_add(&case_at(step, position)->series, &sample->history, seen->counts);
    }
    step->is_suite |= size || step_result_besides_cases(result) != VERDICT_NA;
    add_outcome(sample, &step->own, own);
}

static bool has_step(const Sample *sample, const char *pattern, Nearest *nearest)
{
    GHashTableIter steps;
    void *name, *category;
    g_hash_table_iter_init(&steps, sample->categories);
    while (g_hash_table_iter_next(&steps, &name, &category))
        if (step_pattern_check(pattern, name, category, nearest))
            return true;
    return false;
}

bool samples_check_filter(const Sample *old, const Sample *new, const StepFilter *filter,
                          GError **error)
{
    char **const lists[] = { filter->skip, filter->only };
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (char **pattern = lists[i]; pattern && *pattern; pattern++) {
            Nearest nearest = { .typed = *pattern };
            if (!has_step(old, *pattern, &nearest) && !has_step(new, *pattern, &nearest))
                return nearest.best
                           ? step_pattern_fail(&nearest, error)
                           : fail(error, "'%s' matches no step: neither side has any", *pattern);
        }
    return true;
}

static void add_checks(Sample *sample, SampleBoard *board, const Iteration *like, uint64_t count)
{
    g_autoptr(GArray) faults = iteration_step_faults(like, sample->filter);
    for (size_t i = 0; i < faults->len; i++) {
        StepFault fault = g_array_index(faults, StepFault, i);
        add_check(sample, board, fault.step, (Measure)fault.kind, fault.happened);
    }
    Verdict verdict = iteration_verdict(like, sample->filter);
    *(verdict == VERDICT_GOOD  ? &board->iterations.passed
      : verdict == VERDICT_BAD ? &board->iterations.failed
                               : &sample->unjudged) += count;
    bool is_judged = verdict == VERDICT_GOOD || verdict == VERDICT_BAD;
    bool is_retried =
        reading_from_name(json_get_text_or(like->data, "result", "")) == READING_RETRY;
    const char *no_step = g_intern_static_string("");
    if (is_judged)
        add_check(sample, board, no_step, MEASURE_BAD_ITERATIONS, verdict == VERDICT_BAD);
    if (!is_judged && (verdict == VERDICT_ABORT || is_retried))
        sample->repeated += count;
    else
        add_check(sample, board, no_step, MEASURE_UNTESTABLE_ITERATIONS, !is_judged);
}

static void add_time(Sample *sample, const GPtrArray *steps, uint64_t count)
{
    bool is_timed = false;
    for (size_t i = 0; i < steps->len; i++) {
        const StepResult *step = steps->pdata[i];
        sample->has_measurements |= step->measurements != NULL;
        if (!step->is_test || !step->attempts->len)
            continue;
        sample->timed_seconds += step->seconds * (double)count;
        is_timed = true;
    }
    sample->timed += is_timed ? count : 0;
}

static void note_skew(Sample *sample)
{
    if (sample->lost_passes && sample->has_lapsed_failure)
        sample_falls_short(sample,
                           "The rate of %s is too high: where a background step or the naps "
                           "failed, only failures count.",
                           sample->name);
}

/* Only a search leaves out such failures as it does the passes. */
static void note_lapse(Sample *sample, const Iteration *like, uint64_t count)
{
    if (iteration_lapse(like) < LAPSE_LATE)
        return;
    bool failed = iteration_verdict(like, NULL) == VERDICT_BAD;
    sample->has_lapsed_failure |= failed;
    sample->lost_passes += failed ? 0 : count;
    const char *dead = iteration_failed_without(like);
    if (dead)
        sample_note(sample, "The background step '%s' died in failed runs of %s.", dead,
                    sample->name);
    note_skew(sample);
}

/* The caller places them in the history. */
static void add_iterations(Sample *sample, const Iteration *like, uint64_t count)
{
    const json_t *round = json_object_get(like->data, "round");
    history_add_batch(&sample->history, (HistoryBatch){ count, json_get_int(round, "number"),
                                                        json_get_int(round, "later") });
    sample->in_rounds += round ? count : 0;
    if (!round)
        note_lapse(sample, like, count);
    SampleBoard *board = board_of(sample, like->target);
    add_checks(sample, board, like, count);
    sample->iterations += count;
    sample->dirty |= like->dirty;
    if (like->commit && !g_ptr_array_find(sample->commits, like->commit, NULL))
        g_ptr_array_add(sample->commits, (void *)like->commit);
    g_autoptr(GPtrArray) met = iteration_steps(like, NULL);
    for (size_t i = 0; i < met->len; i++) {
        const StepResult *step = met->pdata[i];
        g_hash_table_insert(sample->categories, (void *)step->name, (void *)step->cat);
    }
    g_autoptr(GPtrArray) admitted = iteration_steps(like, sample->filter);
    for (size_t i = 0; i < admitted->len; i++)
        add_step(sample, board, admitted->pdata[i]);
    if (iteration_verdict(like, sample->filter) == VERDICT_GOOD)
        add_time(sample, admitted, count);
}

void sample_add(Sample *sample, const Iteration *like, uint64_t count)
{
    if (!count)
        return;
    add_iterations(sample, like, count);
    for (uint64_t i = 0; sample->metrics && i < count; i++)
        metric_table_add(sample->metrics, like, sample->filter);
    history_place(&sample->history, sample->history.end, count);
}

typedef struct {
    Sample *sample;
    const char *commit;
    IdSet *seen;
    uint64_t start; /* the place in the history of the iteration number 0 */
    uint64_t dirty; /* iterations left out for not being of `commit` as it is */
} SampleReader;

static bool add_batch(const Iteration *like, const Spans *numbers, void *context,
                      G_GNUC_UNUSED GError **error)
{
    SampleReader *reader = context;
    if (iteration_verdict(like, NULL) == VERDICT_ABORT)
        reader->sample->aborted += spans_count(numbers);
    if (reader->commit && g_strcmp0(like->commit, reader->commit) != 0)
        return true;
    if (reader->commit && like->dirty) {
        reader->dirty += spans_count(numbers);
        reader->sample->lacks_dirty_failures |= iteration_verdict(like, NULL) == VERDICT_BAD;
        return true;
    }
    g_autoptr(Spans) chosen =
        reader->sample->only ? spans_within(numbers, reader->sample->only) : NULL;
    uint64_t all = spans_count(chosen ? chosen : numbers);
    uint64_t fresh = reader->seen ? id_set_claim(reader->seen, like, numbers) : all;
    reader->sample->duplicates += all - fresh;
    if (!fresh)
        return true;
    add_iterations(reader->sample, like, fresh);
    /* Where a report has grown since it was copied, its last iterations are the fresh ones. */
    const Spans *taken = chosen ? chosen : numbers;
    for (size_t i = taken->len; fresh && i-- > 0;) {
        Span span = spans_at(taken, i);
        uint64_t length = MIN(fresh, span.last - span.first + 1);
        history_place(&reader->sample->history, reader->start + span.last + 1 - length, length);
        fresh -= length;
    }
    return true;
}

bool sample_check_condition(const Sample *sample, const char *condition, GError **error)
{
    return !condition || !sample->condition || g_str_equal(condition, sample->condition) ||
           fail(error, "%s ran under the condition %s, and cannot be set against runs under %s",
                sample->name, sample->condition, condition);
}

static bool take_condition(Sample *sample, const Report *report, GError **error)
{
    const char *held = condition_of_settings(report->settings);
    const char *condition = g_intern_string(held ? held : CONDITION_PLAIN);
    if (!sample_check_condition(sample, condition, error))
        return false;
    sample->condition = condition;
    return true;
}

bool sample_add_report(Sample *sample, const Report *report, const char *commit, IdSet *seen,
                       GError **error)
{
    SampleReader reader = { sample, commit, seen, sample->history.end, 0 };
    if (!take_condition(sample, report, error))
        return false;
    const json_t *given = json_object_get(report->header, "steps_given");
    if (json_array_size(given) && !sample->steps_given)
        sample->steps_given = report_steps_words(report);
    MetricScope scope = { sample->filter, sample->only, commit, seen };
    bool ok =
        (!sample->metrics || metric_table_add_report(sample->metrics, report, scope, error)) &&
        report_each_batch(report, add_batch, &reader, error);
    history_sort(&sample->history, reader.start);
    if (reader.dirty)
        sample_note(sample,
                    "Iterations left out of %s for uncommitted changes: %" G_GUINT64_FORMAT ".",
                    sample->name, reader.dirty);
    if (seen)
        id_set_settle(seen);
    return ok;
}

void sample_add_counts(Sample *sample, const char *name, Counts counts)
{
    SampleStep *step = step_of(board_of(sample, NULL), g_intern_string(name));
    step->whole.counts[OUTCOME_FAILED] += counts.failed;
    step->whole.counts[OUTCOME_PASSED] += counts.passed;
    step->own = step->whole;
    sample->iterations += counts_total(counts);
}

static json_t *step_to_json(const History *history, const SampleBoard *board,
                            const SampleStep *step)
{
    json_t *cases = json_array();
    for (size_t i = 0; i < step->cases->len; i++)
        json_array_append_new(
            cases, series_to_json(&case_at(step, i)->series, history, case_at(step, i)->name));
    return json_pack("{sosbsososo}", "board", json_text(board->name), "suite", step->is_suite,
                     "step", series_to_json(&step->whole, history, step->name), "own",
                     series_to_json(&step->own, history, step->name), "cases", cases);
}

static json_t *check_to_json(const History *history, const SampleBoard *board,
                             const SampleCheck *check)
{
    return json_pack("{sossso}", "board", json_text(board->name), "kind",
                     measure_name(check->measure), "step",
                     series_to_json(&check->series, history, check->step));
}

json_t *sample_to_json(const Sample *sample)
{
    json_t *steps = json_array(), *checks = json_array(), *commits = json_array();
    for (size_t i = 0; i < sample->boards->len; i++) {
        const SampleBoard *board = sample->boards->pdata[i];
        for (size_t j = 0; j < board->steps->len; j++)
            json_array_append_new(steps,
                                  step_to_json(&sample->history, board, board->steps->pdata[j]));
        for (size_t j = 0; j < board->checks->len; j++)
            json_array_append_new(checks,
                                  check_to_json(&sample->history, board,
                                                &g_array_index(board->checks, SampleCheck, j)));
    }
    for (size_t i = 0; i < sample->commits->len; i++)
        json_array_append_new(commits, json_text(sample->commits->pdata[i]));
    return json_pack("{sosIsosbsosososo*so*so*}", "name", json_text(sample->name), "iterations",
                     (json_int_t)sample->iterations, "commits", commits, "dirty", sample->dirty,
                     "steps", steps, "checks", checks, "order", history_to_json(&sample->history),
                     "metrics", sample->metrics ? metric_table_to_json(sample->metrics) : NULL,
                     "lost_passes",
                     sample->lost_passes ? json_integer((json_int_t)sample->lost_passes) : NULL,
                     "lapsed_failure", sample->has_lapsed_failure ? json_true() : NULL);
}

static const char *interned(const json_t *text)
{
    return g_intern_string(json_text_value(text));
}

static void step_from_json(Sample *sample, const json_t *json)
{
    json_t *row = json_object_get(json, "step");
    SampleBoard *board = board_of(sample, interned(json_object_get(json, "board")));
    SampleStep *step = step_of(board, interned(json_array_get(row, 0)));
    step->whole = series_from_json(row, &sample->history);
    step->is_suite = json_get_bool(json, "suite");
    step->own = series_from_json(json_object_get(json, "own"), &sample->history);
    sample->has_cases |= json_array_size(json_object_get(json, "cases")) > 0;
    size_t i;
    json_array_foreach (json_object_get(json, "cases"), i, row) {
        size_t position =
            case_position(step, case_name_intern(json_text_value(json_array_get(row, 0))));
        case_at(step, position)->series = series_from_json(row, &sample->history);
    }
}

static void check_from_json(Sample *sample, const json_t *json)
{
    const json_t *row = json_object_get(json, "step");
    SampleBoard *board = board_of(sample, interned(json_object_get(json, "board")));
    for (Measure measure = 0; measure < MEASURE_ERRORS; measure++)
        if (g_strcmp0(json_get_text(json, "kind"), measure_name(measure)) == 0)
            *check_of(board, interned(json_array_get(row, 0)), measure) =
                series_from_json(row, &sample->history);
}

Sample *sample_from_json(const json_t *json)
{
    Sample *sample = sample_new(json_get_text_or(json, "name", ""), NULL);
    sample->iterations = json_get_int(json, "iterations");
    sample->dirty = json_get_bool(json, "dirty");
    sample->lost_passes = json_get_int(json, "lost_passes");
    sample->has_lapsed_failure = json_get_bool(json, "lapsed_failure");
    note_skew(sample);
    sample->is_format_1 = !json_object_get(json, "order");
    sample->metrics = metric_table_from_json(json_object_get(json, "metrics"));
    history_read_json(&sample->history, json_object_get(json, "order"));
    size_t i;
    json_t *item;
    json_array_foreach (json_object_get(json, "commits"), i, item)
        g_ptr_array_add(sample->commits, (void *)interned(item));
    json_array_foreach (json_object_get(json, "steps"), i, item)
        step_from_json(sample, item);
    json_array_foreach (json_object_get(json, "checks"), i, item)
        check_from_json(sample, item);
    return sample;
}
