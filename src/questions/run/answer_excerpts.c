#include "src/questions/run/answer_excerpts.h"

/* Each stretch that is timed costs the decoding of the frame around it. */
enum {
    ALL_TIMED_UP_TO = 2000,
    ALL_TIMED_FRAMES = 64,
    TIMED_EVERY_COLUMNS = 4,
    TIMED_IN_A_COLUMN = 50
};
enum {
    GROUP_EXAMPLES = 20,
    BAD_EXAMPLES = 40,
    OTHER_EXAMPLES = 5,
    STEPS_SHOWN = 3,
    CASES_SHOWN = 10
};

typedef struct {
    uint64_t number;
    double seconds;
} Timing;

static bool note_timing(Iteration *iteration, void *timings, G_GNUC_UNUSED GError **error)
{
    Timing timing = { iteration->number, iteration->seconds };
    if (timing.seconds > 0) /* result files may have no times */
        g_array_append_val((GArray *)timings, timing);
    return true;
}

static int shortest_first(const void *a, const void *b)
{
    double left = ((const Timing *)a)->seconds, right = ((const Timing *)b)->seconds;
    return (left > right) - (left < right);
}

static Spans *iterations_to_time(const Report *report, const Tally *tally, const GArray *columns)
{
    uint64_t count = tally_iterations(tally);
    bool all = count <= ALL_TIMED_UP_TO && report->frames->len <= ALL_TIMED_FRAMES;
    uint64_t stretch = CLAMP(count / MAX(report->frames->len, 1), 1, TIMED_IN_A_COLUMN);
    g_autoptr(Spans) chosen = spans_new();
    for (size_t i = 0; i < columns->len; i += all ? 1 : TIMED_EVERY_COLUMNS) {
        Span range = spans_at(columns, i);
        spans_add(chosen, range.first,
                  all ? range.last : MIN(range.last, range.first + stretch - 1));
    }
    return tally->only ? spans_within(chosen, tally->only) : g_steal_pointer(&chosen);
}

static void add_spread(json_t *column, Span range, const GArray *sorted)
{
    g_autoptr(GArray) own = g_array_new(false, false, sizeof(double));
    for (size_t i = 0; i < sorted->len; i++) {
        Timing timing = g_array_index(sorted, Timing, i);
        if (range.first <= timing.number && timing.number <= range.last)
            g_array_append_val(own, timing.seconds);
    }
    const double *seconds = (double *)own->data;
    if (own->len)
        json_object_update_new(column,
                               json_pack("{sfsfsf}", "shortest", seconds[0], "median",
                                         (seconds[(own->len - 1) / 2] + seconds[own->len / 2]) / 2,
                                         "longest", seconds[own->len - 1]));
}

bool run_excerpts_add_durations(json_t *history, const Report *report, const Tally *tally,
                                const GArray *columns, GError **error)
{
    g_autoptr(Spans) only = iterations_to_time(report, tally, columns);
    g_autoptr(GArray) timings = g_array_new(false, false, sizeof(Timing));
    Replay replay = { .only = only, .iteration = note_timing, .context = timings };
    if (!report_replay(report, &replay, error))
        return false;
    g_array_sort(timings, shortest_first);
    for (size_t i = 0; i < columns->len; i++)
        add_spread(json_array_get(json_object_get(history, "columns"), i), spans_at(columns, i),
                   timings);
    json_object_set_new(history, "timed", json_integer(timings->len));
    return true;
}

static void add_first(Spans *chosen, const Spans *numbers, uint64_t most)
{
    for (size_t i = 0; numbers && most && i < numbers->len; i++) {
        Span span = spans_at(numbers, i);
        uint64_t taken = MIN(most, span.last - span.first + 1);
        spans_add(chosen, span.first, span.first + taken - 1);
        most -= taken;
    }
}

static Spans *iterations_to_show(const Tally *tally, const json_t *groups)
{
    Spans *chosen = spans_new();
    for (size_t i = 0; i < MIN(json_array_size(groups), GROUP_EXAMPLES); i++) {
        g_autoptr(Spans) numbers =
            spans_parse(json_get_text_or(json_array_get(groups, i), "iterations", ""), NULL);
        add_first(chosen, numbers, 1);
    }
    add_first(chosen, tally->by_verdict[VERDICT_BAD], BAD_EXAMPLES);
    add_first(chosen, tally->by_verdict[VERDICT_UNTESTABLE], OTHER_EXAMPLES);
    add_first(chosen, tally->by_verdict[VERDICT_ABORT], OTHER_EXAMPLES);
    add_first(chosen, tally->by_verdict[VERDICT_GOOD], 1);
    spans_sort(chosen);
    return chosen;
}

typedef struct {
    GPtrArray *wrong, *tests; /* of StepResult */
} Candidates;

static void consider_step(StepResult *step, G_GNUC_UNUSED const char *round, void *context)
{
    Candidates *candidates = context;
    if (step_result_last_attempt(step) && (step->outcome != OUTCOME_PASSED || step->is_test))
        g_ptr_array_add(step->outcome == OUTCOME_PASSED ? candidates->tests : candidates->wrong,
                        step);
}

/* In a long log, the cases that went wrong may lie far from the end. */
static json_t *with_wrong_cases(json_t *excerpt, const CaseSet *cases)
{
    json_t *listed = json_array();
    json_int_t count = 0;
    for (size_t i = 0, size = case_set_size(cases); i < size; i++) {
        const Case *item = case_set_at(cases, i);
        if ((item->counts[OUTCOME_FAILED] || item->counts[OUTCOME_ERROR]) && count++ < CASES_SHOWN)
            json_array_append_new(listed, json_pack("{soso}", "name", json_text(item->name),
                                                    "message", json_text(item->message)));
    }
    json_object_update_new(excerpt, json_pack("{sosI}", "cases", listed, "case_count", count));
    return excerpt;
}

static json_t *step_excerpt(const StepResult *step, GError **error)
{
    Log log = step_result_last_attempt(step)->log;
    g_autoptr(GString) tail = log_tail(log, EXCERPT_LOG_KIB << 10, error);
    if (!tail)
        return NULL;
    const char *line_end = tail->len < log.length ? memchr(tail->str, '\n', tail->len / 2) : NULL;
    g_string_erase(tail, 0, line_end ? line_end + 1 - tail->str : 0);
    g_autoptr(GString) text = g_string_new(NULL);
    append_printable(text, tail->str, (gssize)tail->len, true);
    g_autofree char *what = step_result_describe(step);
    json_t *excerpt =
        json_pack("{sosososI}", "name", json_text(step->name), "what", json_text(what), "text",
                  json_text(text->str), "cut", (json_int_t)(log.length - tail->len));
    return with_wrong_cases(excerpt, step->cases);
}

typedef struct {
    const StepFilter *filter;
    json_t *logs;
} Reading;

/* The last steps that went wrong, since those end an iteration; else its last tests. */
static bool take_logs(Iteration *iteration, void *context, GError **error)
{
    const Reading *reading = context;
    g_autoptr(GPtrArray) wrong = g_ptr_array_new();
    g_autoptr(GPtrArray) tests = g_ptr_array_new();
    iteration_walk(iteration, reading->filter, consider_step, &(Candidates){ wrong, tests });
    const GPtrArray *shown = wrong->len ? wrong : tests;
    json_t *steps = json_array();
    json_array_append_new(reading->logs,
                          json_pack("{sIsssoso}", "iteration", (json_int_t)iteration->number,
                                    "verdict",
                                    verdict_name(iteration_verdict(iteration, reading->filter)),
                                    "board", json_text(iteration->target), "steps", steps));
    for (size_t i = shown->len - MIN(shown->len, STEPS_SHOWN); i < shown->len; i++)
        if (json_array_append_new(steps, step_excerpt(shown->pdata[i], error)) != 0)
            return false;
    return true;
}

bool run_excerpts_add_logs(json_t *history, const Report *report, const Tally *tally,
                           const json_t *failure_groups, GError **error)
{
    g_autoptr(Spans) only = iterations_to_show(tally, failure_groups);
    Reading reading = { tally->filter, json_array() };
    json_object_set_new(history, "logs", reading.logs);
    Replay replay = {
        .with_logs = true, .only = only, .iteration = take_logs, .context = &reading
    };
    return report_replay(report, &replay, error);
}
