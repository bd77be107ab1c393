/* The durations and logs of a timeline, which a report's summaries lack. */
#include "src/questions/run/answer_timeline.h"

#include "src/base/text.h"

#include <gsl/gsl_statistics_double.h>

/* Each range that is timed costs the decoding of the frame around it. */
enum {
    ALL_TIMED_UP_TO = 2000,
    ALL_TIMED_FRAMES = 64,
    TIMED_EVERY_COLUMNS = 4,
    TIMED_IN_A_COLUMN = 50
};
enum { BAD_EXAMPLES = 40, OTHER_EXAMPLES = 5, STEPS_SHOWN = 3, CASES_SHOWN = 10 };

typedef struct {
    RunTimeline *timeline;
    GArray *seconds[TIMELINE_COLUMNS];
} ColumnTimes;

static bool note_time(Iteration *iteration, void *context, G_GNUC_UNUSED GError **error)
{
    ColumnTimes *times = context;
    for (size_t i = 0; iteration->seconds > 0 && i < times->timeline->n_columns; i++) {
        Span range = times->timeline->columns[i].numbers;
        if (range.first <= iteration->number && iteration->number <= range.last)
            g_array_append_val(times->seconds[i], iteration->seconds);
    }
    return true;
}

static Spans *iterations_to_time(const RunTimeline *timeline, const Report *report,
                                 const Tally *tally)
{
    uint64_t count = tally_iterations(tally);
    bool all = count <= ALL_TIMED_UP_TO && report->frames->len <= ALL_TIMED_FRAMES;
    uint64_t most = CLAMP(count / MAX(report->frames->len, 1), 1, TIMED_IN_A_COLUMN);
    g_autoptr(Spans) chosen = spans_new();
    for (size_t i = 0; i < timeline->n_columns; i += all ? 1 : TIMED_EVERY_COLUMNS) {
        Span range = timeline->columns[i].numbers;
        spans_add(chosen, range.first, all ? range.last : MIN(range.last, range.first + most - 1));
    }
    return spans_chosen(chosen, tally->only);
}

bool run_timeline_read_times(RunTimeline *timeline, const Report *report, const Tally *tally,
                             GError **error)
{
    ColumnTimes times = { .timeline = timeline };
    for (size_t i = 0; i < timeline->n_columns; i++)
        times.seconds[i] = g_array_new(false, false, sizeof(double));
    g_autoptr(Spans) only = iterations_to_time(timeline, report, tally);
    bool ok = report_replay(
        report, &(Replay){ .only = only, .iteration = note_time, .context = &times }, error);
    for (size_t i = 0; i < timeline->n_columns; i++) {
        g_autoptr(GArray) own = times.seconds[i];
        double *seconds = (double *)own->data;
        if (!own->len) /* result files may have no times */
            continue;
        TimelineColumn *column = &timeline->columns[i];
        gsl_stats_minmax(&column->shortest, &column->longest, seconds, 1, own->len);
        column->median = gsl_stats_median(seconds, 1, own->len);
        timeline->n_timed += own->len;
    }
    return ok;
}

static void add_first(Spans *chosen, const Spans *numbers, uint64_t most)
{
    for (size_t i = 0; most && i < numbers->len; i++) {
        Span span = spans_at(numbers, i);
        uint64_t taken = MIN(most, span.last - span.first + 1);
        spans_add(chosen, span.first, span.first + taken - 1);
        most -= taken;
    }
}

static Spans *iterations_to_show(const Tally *tally)
{
    Spans *chosen = spans_new();
    add_first(chosen, tally->by_verdict[VERDICT_BAD], BAD_EXAMPLES);
    add_first(chosen, tally->by_verdict[VERDICT_UNTESTABLE], OTHER_EXAMPLES);
    add_first(chosen, tally->by_verdict[VERDICT_ABORT], OTHER_EXAMPLES);
    add_first(chosen, tally->by_verdict[VERDICT_GOOD], 1);
    spans_sort(chosen);
    return chosen;
}

typedef struct {
    const StepFilter *filter;
    GArray *excerpts;
    GPtrArray *wrong_steps, *passed_tests; /* of StepResult, of one iteration */
} ExcerptReader;

static void consider_step(StepResult *step, G_GNUC_UNUSED const char *round, void *context)
{
    ExcerptReader *reader = context;
    if (step_result_last_attempt(step) && (step->outcome != OUTCOME_PASSED || step->is_test))
        g_ptr_array_add(
            step->outcome == OUTCOME_PASSED ? reader->passed_tests : reader->wrong_steps, step);
}

static void step_excerpt_clear(void *data)
{
    StepExcerpt *excerpt = data;
    g_free(excerpt->ending);
    log_cut_clear(&excerpt->log);
    case_set_free(excerpt->wrong_cases);
}

static bool add_step_excerpt(GArray *steps, const StepResult *step, GError **error)
{
    StepExcerpt excerpt = { step->name, step_result_describe(step), .wrong_cases = case_set_new() };
    for (size_t i = 0, size = case_set_size(step->cases); i < size; i++) {
        const Case *item = case_set_at(step->cases, i);
        if (outcomes_wrong(item->counts) && excerpt.n_wrong_cases++ < CASES_SHOWN)
            case_set_add(excerpt.wrong_cases, item->name, OUTCOME_FAILED, item->message);
    }
    LogFocus focus = { .has_passed = step->outcome == OUTCOME_PASSED };
    if (excerpt.n_wrong_cases && step_result_besides_cases(step) != VERDICT_BAD) {
        focus.case_name = case_set_at(excerpt.wrong_cases, 0)->name;
        focus.message = case_set_at(excerpt.wrong_cases, 0)->message;
    }
    bool ok =
        log_cut(&excerpt.log, step_result_last_attempt(step)->log, focus, LOG_CUT_LONG, error);
    g_array_append_val(steps, excerpt);
    return ok;
}

/* The last steps that went wrong, since those end an iteration; else its last tests. */
static bool add_excerpt(Iteration *iteration, void *context, GError **error)
{
    ExcerptReader *reader = context;
    g_autoptr(GPtrArray) wrong = reader->wrong_steps = g_ptr_array_new();
    g_autoptr(GPtrArray) tests = reader->passed_tests = g_ptr_array_new();
    iteration_walk(iteration, reader->filter, consider_step, reader);
    const GPtrArray *shown = wrong->len ? wrong : tests;
    IterationExcerpt excerpt = { iteration->number, iteration_verdict(iteration, reader->filter),
                                 iteration->target,
                                 g_array_new(false, false, sizeof(StepExcerpt)) };
    g_array_set_clear_func(excerpt.steps, step_excerpt_clear);
    g_array_append_val(reader->excerpts, excerpt);
    for (size_t i = shown->len - MIN(shown->len, STEPS_SHOWN); i < shown->len; i++)
        if (!add_step_excerpt(excerpt.steps, shown->pdata[i], error))
            return false;
    return true;
}

static void excerpt_clear(void *excerpt)
{
    g_array_unref(((IterationExcerpt *)excerpt)->steps);
}

static int by_number(const void *a, const void *b)
{
    uint64_t left = ((const IterationExcerpt *)a)->number,
             right = ((const IterationExcerpt *)b)->number;
    return (left > right) - (left < right);
}

bool run_timeline_read_logs(RunTimeline *timeline, const Report *report, const Tally *tally,
                            GError **error)
{
    g_autoptr(Spans) only = iterations_to_show(tally);
    ExcerptReader reader = { tally->filter, .excerpts = timeline->excerpts };
    Replay replay = {
        .with_logs = true, .only = only, .iteration = add_excerpt, .context = &reader
    };
    g_array_set_clear_func(timeline->excerpts, excerpt_clear);
    bool ok = report_replay(report, &replay, error);
    g_array_sort(timeline->excerpts, by_number);
    return ok;
}
