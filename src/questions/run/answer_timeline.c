#include "src/questions/run/answer_timeline.h"

#include <math.h>

enum { SMALL_SUITE = 30, MOST_MARKED_CASES = 500 };

typedef struct {
    uint64_t counts[TIMELINE_COLUMNS][OUTCOME_COUNT];
    char marks[TIMELINE_COLUMNS + 1];
    uint64_t first_wrong;
} TimelineRow;

/* How some iterations are spread over the columns. It lists those that have any. */
typedef struct {
    size_t len, column[TIMELINE_COLUMNS];
    uint64_t count[TIMELINE_COLUMNS];
} ColumnSpread;

typedef struct {
    RunTimeline *timeline;
    const Tally *tally;
    ColumnSpread batch;
    uint64_t first_of_batch;
} RowCounter;

/* Each but the last holds as many iterations, whatever gaps their numbers have. */
static void make_columns(RunTimeline *timeline, const Spans *numbers)
{
    uint64_t width = (spans_count(numbers) + TIMELINE_COLUMNS - 1) / TIMELINE_COLUMNS, room = 0;
    for (size_t i = 0; i < numbers->len; i++)
        for (Span rest = spans_at(numbers, i); rest.first <= rest.last;) {
            if (!room) {
                timeline->columns[timeline->n_columns++].numbers = rest;
                room = width;
            }
            uint64_t taken = MIN(room, rest.last - rest.first + 1);
            rest.first += taken;
            room -= taken;
            timeline->columns[timeline->n_columns - 1].numbers.last = rest.first - 1;
        }
}

static void spread_over_columns(ColumnSpread *spread, const RunTimeline *timeline,
                                const Spans *numbers)
{
    spread->len = 0;
    for (size_t column = 0, i = 0; column < timeline->n_columns; column++) {
        Span range = timeline->columns[column].numbers;
        uint64_t count = 0;
        while (i < numbers->len && spans_at(numbers, i).last < range.first)
            i++;
        for (size_t j = i; j < numbers->len && spans_at(numbers, j).first <= range.last; j++)
            count += MIN(spans_at(numbers, j).last, range.last) -
                     MAX(spans_at(numbers, j).first, range.first) + 1;
        if (count) {
            spread->column[spread->len] = column;
            spread->count[spread->len++] = count;
        }
    }
}

static void count_verdicts(RunTimeline *timeline, const Tally *tally)
{
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        ColumnSpread spread;
        spread_over_columns(&spread, timeline, tally->by_verdict[verdict]);
        for (size_t i = 0; i < spread.len; i++)
            timeline->columns[spread.column[i]].verdicts[verdict] = spread.count[i];
    }
}

static int most_wrong_first(const void *a, const void *b)
{
    uint64_t left = outcomes_wrong((*(CaseTally *const *)a)->counts);
    uint64_t right = outcomes_wrong((*(CaseTally *const *)b)->counts);
    return (left < right) - (left > right);
}

static void choose_cases(RunTimeline *timeline)
{
    GPtrArray *cases = timeline->cases;
    g_ptr_array_sort(cases, most_wrong_first);
    for (; timeline->n_marked < MIN(cases->len, MOST_MARKED_CASES); timeline->n_marked++) {
        CaseTally *item = cases->pdata[timeline->n_marked];
        if (cases->len > SMALL_SUITE && !outcomes_wrong(item->counts))
            return;
        g_hash_table_insert(timeline->rows, item, g_new0(TimelineRow, 1));
    }
}

static void add_to_row(TimelineRow *row, const ColumnSpread *batch, Outcome outcome,
                       uint64_t attempts)
{
    for (size_t i = 0; attempts && i < batch->len; i++)
        row->counts[batch->column[i]][outcome] += attempts * batch->count[i];
}

static void add_step(StepResult *step, G_GNUC_UNUSED const char *round, void *context)
{
    const RowCounter *counter = context;
    const StepTally *owner = g_hash_table_lookup(counter->tally->step_index, step->name);
    Case itself;
    size_t count;
    const Case *cases = step_result_cases(step, &itself, &count);
    for (size_t i = 0; i < count; i++) {
        TimelineRow *row = g_hash_table_lookup(
            counter->timeline->rows, g_hash_table_lookup(owner->case_index, cases[i].name));
        for (Outcome outcome = 0; row && outcome < OUTCOME_COUNT; outcome++)
            add_to_row(row, &counter->batch, outcome, cases[i].counts[outcome]);
        if (row && outcomes_wrong(cases[i].counts) &&
            (!row->first_wrong || counter->first_of_batch < row->first_wrong))
            row->first_wrong = counter->first_of_batch;
    }
}

static void add_board(const RowCounter *counter, const Iteration *like)
{
    static const Outcome outcomes[VERDICT_COUNT] = {
        [VERDICT_NA] = OUTCOME_SKIPPED,    [VERDICT_GOOD] = OUTCOME_PASSED,
        [VERDICT_BAD] = OUTCOME_FAILED,    [VERDICT_UNTESTABLE] = OUTCOME_ERROR,
        [VERDICT_YIELD] = OUTCOME_SKIPPED, [VERDICT_ABORT] = OUTCOME_ERROR,
    };
    TimelineRow *row = g_hash_table_lookup(counter->timeline->rows, like->target);
    if (!row)
        g_hash_table_insert(counter->timeline->rows, (void *)like->target,
                            row = g_new0(TimelineRow, 1));
    add_to_row(row, &counter->batch, outcomes[iteration_verdict(like, counter->tally->filter)], 1);
}

static bool add_batch(const Iteration *like, const Spans *numbers, void *context,
                      G_GNUC_UNUSED GError **error)
{
    RowCounter *counter = context;
    g_autoptr(Spans) chosen = spans_chosen(numbers, counter->tally->only);
    spread_over_columns(&counter->batch, counter->timeline, chosen);
    if (!counter->batch.len)
        return true;
    counter->first_of_batch = spans_at(chosen, 0).first;
    iteration_walk(like, counter->tally->filter, add_step, counter);
    if (like->target)
        add_board(counter, like);
    return true;
}

/* The worst that happened decides, so that one failure in a thousand still shows. */
static char mark_of(const uint64_t counts[OUTCOME_COUNT], double highest_rate)
{
    if (counts[OUTCOME_FAILED])
        return (char)(MARK_FAILED - 1 +
                      (int)ceil(counts_rate(outcomes_judged(counts)) / highest_rate *
                                MARK_FAILED_LEVELS));
    if (counts[OUTCOME_ERROR])
        return MARK_ERROR;
    if (counts[OUTCOME_PASSED])
        return MARK_PASSED;
    return outcomes_total(counts) ? MARK_SKIPPED : MARK_ABSENT;
}

const char *run_timeline_marks(const RunTimeline *timeline, const void *owner)
{
    TimelineRow *row = g_hash_table_lookup(timeline->rows, owner);
    if (!row)
        return "";
    double highest_rate = 0;
    for (size_t i = 0; i < timeline->n_columns; i++)
        highest_rate = fmax(highest_rate, counts_rate(outcomes_judged(row->counts[i])));
    for (size_t i = 0; i < timeline->n_columns; i++)
        row->marks[i] = mark_of(row->counts[i], highest_rate);
    return row->marks;
}

uint64_t run_timeline_first_wrong(const RunTimeline *timeline, const CaseTally *item)
{
    const TimelineRow *row = g_hash_table_lookup(timeline->rows, item);
    return row ? row->first_wrong : 0;
}

RunTimeline *run_timeline_new(const Report *report, const Tally *tally,
                              const FailureGroups *failures, GError **error)
{
    g_autoptr(Spans) kept = spans_without(report->numbers, report->aside);
    g_autoptr(Spans) numbers = spans_chosen(kept, tally->only);
    g_autoptr(RunTimeline) timeline = g_new0(RunTimeline, 1);
    timeline->cases = g_ptr_array_copy(tally->cases, NULL, NULL);
    timeline->rows = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    timeline->excerpts = g_array_new(false, false, sizeof(IterationExcerpt));
    timeline->failures = g_ptr_array_new();
    timeline->failure_of = g_hash_table_new(NULL, NULL);
    make_columns(timeline, numbers);
    count_verdicts(timeline, tally);
    choose_cases(timeline);
    RowCounter counter = { timeline, tally, .batch.len = 0 };
    bool ok = report_each_batch(report, add_batch, &counter, error) &&
              run_timeline_read_times(timeline, report, tally, error) &&
              run_timeline_read_logs(timeline, report, tally, error) &&
              run_timeline_read_failures(timeline, report, tally, failures, error);
    return ok ? g_steal_pointer(&timeline) : NULL;
}

void run_timeline_free(RunTimeline *timeline)
{
    g_ptr_array_unref(timeline->cases);
    g_hash_table_unref(timeline->rows);
    g_array_unref(timeline->excerpts);
    g_ptr_array_unref(timeline->failures);
    g_hash_table_unref(timeline->failure_of);
    g_free(timeline);
}
