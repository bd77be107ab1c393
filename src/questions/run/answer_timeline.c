#include "src/questions/run/answer_timeline.h"

#include "src/questions/run/answer_excerpts.h"
#include "stats/counts.h"

#include <math.h>

enum { SMALL_SUITE = 30 };

typedef struct {
    json_t *owner; /* borrowed; NULL for a board */
    uint64_t counts[HISTORY_COLUMNS][OUTCOME_COUNT];
} Row;

/* How many of some iterations are in a column. */
typedef struct {
    size_t column;
    uint64_t count;
} Share;

typedef struct {
    const Tally *tally;
    GArray *columns;    /* of Span */
    GHashTable *cases;  /* Row by CaseTally */
    GHashTable *boards; /* Row by name */
    GArray *shares;     /* of the batch */
} Grid;

static Spans *all_iterations(const Tally *tally, const Report *report)
{
    g_autoptr(Spans) kept = spans_without(report->numbers, report->aside);
    return tally->only ? spans_within(kept, tally->only) : g_steal_pointer(&kept);
}

/* Each but the last holds as many iterations, whatever gaps their numbers have. */
static GArray *make_columns(const Spans *numbers)
{
    GArray *columns = g_array_new(false, false, sizeof(Span));
    uint64_t width = (spans_count(numbers) + HISTORY_COLUMNS - 1) / HISTORY_COLUMNS, room = 0;
    for (size_t i = 0; i < numbers->len; i++)
        for (Span rest = spans_at(numbers, i); rest.first <= rest.last;) {
            if (!room) {
                g_array_append_val(columns, rest);
                room = width;
            }
            uint64_t taken = MIN(room, rest.last - rest.first + 1);
            rest.first += taken;
            room -= taken;
            g_array_index(columns, Span, columns->len - 1).last = rest.first - 1;
        }
    return columns;
}

static GArray *shares_of(const GArray *columns, const Spans *numbers)
{
    GArray *shares = g_array_new(false, false, sizeof(Share));
    for (size_t column = 0, i = 0; column < columns->len; column++) {
        Span range = spans_at(columns, column);
        Share share = { .column = column };
        while (i < numbers->len && spans_at(numbers, i).last < range.first)
            i++;
        for (size_t j = i; j < numbers->len && spans_at(numbers, j).first <= range.last; j++)
            share.count += MIN(spans_at(numbers, j).last, range.last) -
                           MAX(spans_at(numbers, j).first, range.first) + 1;
        if (share.count)
            g_array_append_val(shares, share);
    }
    return shares;
}

static json_t *columns_json(const Grid *grid)
{
    json_t *columns = json_array();
    for (size_t i = 0; i < grid->columns->len; i++) {
        Span range = spans_at(grid->columns, i);
        json_array_append_new(columns, json_pack("{sIsI}", "first", (json_int_t)range.first, "last",
                                                 (json_int_t)range.last));
    }
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        g_autoptr(GArray) shares = shares_of(grid->columns, grid->tally->by_verdict[verdict]);
        for (size_t i = 0; i < shares->len; i++) {
            Share share = g_array_index(shares, Share, i);
            json_object_set_new(json_array_get(columns, share.column), verdict_name(verdict),
                                json_integer((json_int_t)share.count));
        }
    }
    return columns;
}

static uint64_t wrong_count(const CaseTally *item)
{
    return item->counts[OUTCOME_FAILED] + item->counts[OUTCOME_ERROR];
}

static int most_wrong_first(const void *a, const void *b, void *context)
{
    const GPtrArray *cases = context;
    uint64_t left = wrong_count(cases->pdata[*(const guint *)a]);
    uint64_t right = wrong_count(cases->pdata[*(const guint *)b]);
    return (left < right) - (left > right);
}

static void choose_cases(Grid *grid, const json_t *answers)
{
    GPtrArray *cases = grid->tally->cases;
    g_autoptr(GArray) chosen = g_array_new(false, false, sizeof(guint));
    for (guint i = 0; i < cases->len; i++)
        if (cases->len <= SMALL_SUITE || wrong_count(cases->pdata[i]))
            g_array_append_val(chosen, i);
    g_array_sort_with_data(chosen, most_wrong_first, cases);
    for (size_t i = 0; i < MIN(chosen->len, HISTORY_CASES); i++) {
        guint index = g_array_index(chosen, guint, i);
        Row *row = g_new0(Row, 1);
        row->owner = json_array_get(answers, index);
        g_hash_table_insert(grid->cases, cases->pdata[index], row);
    }
}

static void add_to_row(const Grid *grid, Row *row, Outcome outcome, uint64_t attempts)
{
    for (size_t i = 0; attempts && i < grid->shares->len; i++) {
        Share share = g_array_index(grid->shares, Share, i);
        row->counts[share.column][outcome] += attempts * share.count;
    }
}

static void add_case(const Grid *grid, const StepTally *step, const Case *item)
{
    Row *row = g_hash_table_lookup(grid->cases, g_hash_table_lookup(step->case_index, item->name));
    for (Outcome outcome = 0; row && outcome < OUTCOME_COUNT; outcome++)
        add_to_row(grid, row, outcome, item->counts[outcome]);
}

static void add_step(StepResult *result, G_GNUC_UNUSED const char *round, void *context)
{
    const Grid *grid = context;
    const StepTally *step = g_hash_table_lookup(grid->tally->step_index, result->name);
    if (result->is_test && !result->cases) {
        Case itself = { .name = case_name_intern(result->name) };
        itself.counts[result->outcome] = 1;
        add_case(grid, step, &itself);
        return;
    }
    for (size_t i = 0, size = case_set_size(result->cases); i < size; i++)
        add_case(grid, step, case_set_at(result->cases, i));
}

static void add_board(const Grid *grid, const Iteration *like)
{
    static const Outcome outcomes[VERDICT_COUNT] = {
        [VERDICT_NA] = OUTCOME_SKIPPED,    [VERDICT_GOOD] = OUTCOME_PASSED,
        [VERDICT_BAD] = OUTCOME_FAILED,    [VERDICT_UNTESTABLE] = OUTCOME_ERROR,
        [VERDICT_YIELD] = OUTCOME_SKIPPED, [VERDICT_ABORT] = OUTCOME_ERROR,
    };
    if (!g_hash_table_contains(grid->boards, like->target))
        g_hash_table_insert(grid->boards, (void *)like->target, g_new0(Row, 1));
    add_to_row(grid, g_hash_table_lookup(grid->boards, like->target),
               outcomes[iteration_verdict(like, grid->tally->filter)], 1);
}

static bool add_batch(const Iteration *like, const Spans *numbers, void *context,
                      G_GNUC_UNUSED GError **error)
{
    Grid *grid = context;
    g_autoptr(Spans) chosen = grid->tally->only ? spans_within(numbers, grid->tally->only) : NULL;
    g_autoptr(GArray) shares = shares_of(grid->columns, chosen ? chosen : numbers);
    if (!shares->len)
        return true;
    grid->shares = shares;
    iteration_walk(like, grid->tally->filter, add_step, grid);
    if (like->target)
        add_board(grid, like);
    grid->shares = NULL;
    return true;
}

static double failure_rate(const uint64_t counts[OUTCOME_COUNT])
{
    return counts_rate(
        (Counts){ .failed = counts[OUTCOME_FAILED], .passed = counts[OUTCOME_PASSED] });
}

/* The worst that happened decides, so that one failure in a thousand still shows. */
static char mark_of(const uint64_t counts[OUTCOME_COUNT], double highest_rate)
{
    if (counts[OUTCOME_FAILED])
        return (char)(MARK_FAILED - 1 +
                      (int)ceil(failure_rate(counts) / highest_rate * MARK_FAILED_LEVELS));
    if (counts[OUTCOME_ERROR])
        return MARK_ERROR;
    if (counts[OUTCOME_PASSED])
        return MARK_PASSED;
    return counts[OUTCOME_SKIPPED] + counts[OUTCOME_UNDECIDED] ? MARK_SKIPPED : MARK_ABSENT;
}

static json_t *marks_json(const Row *row, size_t columns)
{
    char marks[HISTORY_COLUMNS];
    double highest_rate = 0;
    for (size_t i = 0; i < columns; i++)
        highest_rate = fmax(highest_rate, failure_rate(row->counts[i]));
    for (size_t i = 0; i < columns; i++)
        marks[i] = mark_of(row->counts[i], highest_rate);
    return json_stringn(marks, columns);
}

static json_t *write_marks(const Grid *grid)
{
    GHashTableIter iterator;
    void *name, *row;
    for (g_hash_table_iter_init(&iterator, grid->cases);
         g_hash_table_iter_next(&iterator, NULL, &row);)
        json_object_set_new(((Row *)row)->owner, "marks", marks_json(row, grid->columns->len));
    json_t *boards = json_object();
    for (g_hash_table_iter_init(&iterator, grid->boards);
         g_hash_table_iter_next(&iterator, &name, &row);)
        json_object_set_new(boards, name, marks_json(row, grid->columns->len));
    return json_pack("{soso}", "columns", columns_json(grid), "boards", boards);
}

bool run_history_add(json_t *answer, const Report *report, const Tally *tally, GError **error)
{
    g_autoptr(Spans) numbers = all_iterations(tally, report);
    g_autoptr(GArray) columns = make_columns(numbers);
    g_autoptr(GHashTable) cases = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) boards = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Grid grid = { .tally = tally, .columns = columns, .cases = cases, .boards = boards };
    choose_cases(&grid, json_object_get(answer, "cases"));
    if (!report_each_batch(report, add_batch, &grid, error))
        return false;
    json_t *history = write_marks(&grid);
    json_object_set_new(answer, "history", history);
    return run_excerpts_add_durations(history, report, tally, columns, error) &&
           run_excerpts_add_logs(history, report, tally, json_object_get(answer, "failure_groups"),
                                 error);
}
