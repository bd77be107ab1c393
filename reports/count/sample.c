#include "reports/count/sample.h"

#include "src/base/error.h"
#include "src/model/case_order.h"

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
    g_ptr_array_add(sample->notes, g_utf8_make_valid(text, -1));
}

static SampleBoard *board_of(Sample *sample, const char *name)
{
    name = name ? name : g_intern_static_string("");
    for (size_t i = 0; i < sample->boards->len; i++)
        if (((SampleBoard *)sample->boards->pdata[i])->name == name)
            return sample->boards->pdata[i];
    SampleBoard *board = g_new(SampleBoard, 1);
    *board = (SampleBoard){ .name = name,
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

static Outcome outcome_besides_cases(const StepResult *result)
{
    Verdict verdict = step_result_besides_cases(result);
    return verdict == VERDICT_BAD          ? OUTCOME_FAILED
           : verdict == VERDICT_UNTESTABLE ? OUTCOME_ERROR
                                           : OUTCOME_PASSED;
}

static void add_step(Sample *sample, SampleBoard *board, const StepResult *result, uint64_t count)
{
    size_t size = case_set_size(result->cases);
    if (!size && (!result->is_test || (result->cases && result->verdict == VERDICT_NA)))
        return;
    SampleStep *step = step_of(board, result->name);
    step->counts[result->outcome] += count;
    sample->has_cases |= size > 0;
    Outcome own = size ? outcome_besides_cases(result) : result->outcome;
    /* Cases mostly come in the order they did before, which spares the look-up. */
    for (size_t i = 0, position = 0; i < size; i++, position++) {
        const Case *seen = case_set_at(result->cases, i);
        if (position >= step->cases->len || case_at(step, position)->name != seen->name)
            position = case_position(step, seen->name);
        if (seen->counts[OUTCOME_FAILED] && case_at(step, position)->unnamed)
            own = OUTCOME_FAILED;
        for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
            case_at(step, position)->counts[outcome] += count * seen->counts[outcome];
    }
    step->is_suite |= size || step_result_besides_cases(result) != VERDICT_NA;
    step->own[own] += count;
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

void sample_add(Sample *sample, const Iteration *like, uint64_t count)
{
    if (!count)
        return;
    SampleBoard *board = board_of(sample, like->target);
    Verdict verdict = iteration_verdict(like, sample->filter);
    *(verdict == VERDICT_GOOD  ? &board->iterations.passed
      : verdict == VERDICT_BAD ? &board->iterations.failed
                               : &sample->unjudged) += count;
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
        add_step(sample, board, admitted->pdata[i], count);
}

typedef struct {
    Sample *sample;
    const char *commit;
    IdSet *seen;
    uint64_t dirty; /* iterations left out for not being of `commit` as it is */
} SampleReader;

static bool add_batch(const Iteration *like, const Spans *numbers, void *context,
                      G_GNUC_UNUSED GError **error)
{
    SampleReader *reader = context;
    if (reader->commit && g_strcmp0(like->commit, reader->commit) != 0)
        return true;
    if (reader->commit && like->dirty) {
        reader->dirty += spans_count(numbers);
        return true;
    }
    g_autoptr(Spans) chosen =
        reader->sample->only ? spans_within(numbers, reader->sample->only) : NULL;
    uint64_t all = spans_count(chosen ? chosen : numbers);
    uint64_t fresh = reader->seen ? id_set_claim(reader->seen, like, numbers) : all;
    reader->sample->duplicates += all - fresh;
    sample_add(reader->sample, like, fresh);
    return true;
}

bool sample_add_report(Sample *sample, const Report *report, const char *commit, IdSet *seen,
                       GError **error)
{
    SampleReader reader = { sample, commit, seen, 0 };
    bool ok = report_each_batch(report, add_batch, &reader, error);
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
    step->counts[OUTCOME_FAILED] += counts.failed;
    step->counts[OUTCOME_PASSED] += counts.passed;
    memcpy(step->own, step->counts, sizeof step->own);
    sample->iterations += counts_total(counts);
}

/* A name, then its counts in the order of Outcome. */
static json_t *counts_to_json(const char *name, const uint64_t counts[OUTCOME_COUNT])
{
    json_t *row = json_pack("[o]", json_text(name));
    for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        json_array_append_new(row, json_integer((json_int_t)counts[outcome]));
    return row;
}

static json_t *step_to_json(const SampleBoard *board, const SampleStep *step)
{
    json_t *cases = json_array();
    for (size_t i = 0; i < step->cases->len; i++)
        json_array_append_new(cases,
                              counts_to_json(case_at(step, i)->name, case_at(step, i)->counts));
    return json_pack("{sosbsososo}", "board", json_text(board->name), "suite", step->is_suite,
                     "step", counts_to_json(step->name, step->counts), "own",
                     counts_to_json(step->name, step->own), "cases", cases);
}

json_t *sample_to_json(const Sample *sample)
{
    json_t *steps = json_array(), *commits = json_array();
    for (size_t i = 0; i < sample->boards->len; i++) {
        const SampleBoard *board = sample->boards->pdata[i];
        for (size_t j = 0; j < board->steps->len; j++)
            json_array_append_new(steps, step_to_json(board, board->steps->pdata[j]));
    }
    for (size_t i = 0; i < sample->commits->len; i++)
        json_array_append_new(commits, json_text(sample->commits->pdata[i]));
    return json_pack("{sosIsosbso}", "name", json_text(sample->name), "iterations",
                     (json_int_t)sample->iterations, "commits", commits, "dirty", sample->dirty,
                     "steps", steps);
}

static const char *interned(const json_t *text)
{
    return g_intern_string(json_text_value(text));
}

static void counts_from_json(const json_t *row, uint64_t counts[OUTCOME_COUNT])
{
    for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        counts[outcome] =
            CLAMP(json_integer_value(json_array_get(row, outcome + 1)), 0, G_MAXUINT32);
}

static void step_from_json(Sample *sample, const json_t *json)
{
    json_t *row = json_object_get(json, "step");
    SampleBoard *board = board_of(sample, interned(json_object_get(json, "board")));
    SampleStep *step = step_of(board, interned(json_array_get(row, 0)));
    counts_from_json(row, step->counts);
    step->is_suite = json_get_bool(json, "suite");
    counts_from_json(json_object_get(json, "own"), step->own);
    sample->has_cases |= json_array_size(json_object_get(json, "cases")) > 0;
    size_t i;
    json_array_foreach (json_object_get(json, "cases"), i, row) {
        size_t position =
            case_position(step, case_name_intern(json_text_value(json_array_get(row, 0))));
        counts_from_json(row, case_at(step, position)->counts);
    }
}

Sample *sample_from_json(const json_t *json)
{
    Sample *sample = sample_new(json_get_text_or(json, "name", ""), NULL);
    sample->iterations = json_get_int(json, "iterations");
    sample->dirty = json_get_bool(json, "dirty");
    size_t i;
    json_t *item;
    json_array_foreach (json_object_get(json, "commits"), i, item)
        g_ptr_array_add(sample->commits, (void *)interned(item));
    json_array_foreach (json_object_get(json, "steps"), i, item)
        step_from_json(sample, item);
    return sample;
}
