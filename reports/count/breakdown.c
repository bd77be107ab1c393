#include "reports/count/breakdown.h"

#include "reports/count/judge.h"
#include "src/model/sweep.h"
#include "stats/interval.h"
#include "stats/outlier.h"

static const double CONFIDENCE = 0.95;
static const double ALPHA = 0.05;
enum { CELL_LIMIT = 1 << 22 }; /* boards times strata; past it, no board is tested */

typedef struct {
    const char *name; /* interned */
    size_t position;
    Counts counts;
    uint64_t untestable, aborted;
} Row;

typedef struct {
    GPtrArray *list;
    GHashTable *index;
} Rows;

typedef struct {
    size_t stratum, board;
    Counts counts;
} Cell;

typedef struct {
    const Selection *selection;
    Rows boards, values;
    Rows strata; /* a commit and a swept value: only there are boards alike */
    GArray *cells;
} Breakdown;

static Rows rows_new(void)
{
    return (Rows){ g_ptr_array_new_with_free_func(g_free), g_hash_table_new(NULL, NULL) };
}

static void rows_clear(Rows *rows)
{
    g_ptr_array_unref(rows->list);
    g_hash_table_unref(rows->index);
}

static Row *row_named(Rows *rows, const char *name)
{
    name = g_intern_string(name);
    Row *row = g_hash_table_lookup(rows->index, name);
    if (!row) {
        row = g_new(Row, 1);
        *row = (Row){ .name = name, .position = rows->list->len };
        g_ptr_array_add(rows->list, row);
        g_hash_table_insert(rows->index, (void *)name, row);
    }
    return row;
}

static size_t add_to(Row *row, Counts counts, Verdict verdict, uint64_t count)
{
    row->counts = counts_add(row->counts, counts);
    row->untestable += verdict == VERDICT_UNTESTABLE ? count : 0;
    row->aborted += verdict == VERDICT_ABORT ? count : 0;
    return row->position;
}

static Counts counts_of(const Iteration *like, const StepFilter *filter, uint64_t count)
{
    const char *judged = json_get_text(like->data, "result"); /* by a search's --case or --match */
    /* As in the tally, a failure stands even if the board then aborted. */
    bool failed = judged ? bisect_result_from_name(judged) == CULPRIT_FAIL
                         : steps_verdict(like->steps, filter, VERDICT_UNTESTABLE) == VERDICT_BAD;
    bool passed = judged ? bisect_result_from_name(judged) == CULPRIT_PASS
                         : iteration_verdict(like, filter) == VERDICT_GOOD;
    return (Counts){ .failed = failed ? count : 0, .passed = passed ? count : 0 };
}

static bool add_batch(const Iteration *like, const Spans *numbers, void *context,
                      G_GNUC_UNUSED GError **error)
{
    Breakdown *breakdown = context;
    const Selection *selection = breakdown->selection;
    g_autoptr(Spans) chosen = selection->only ? spans_within(numbers, selection->only) : NULL;
    uint64_t count = spans_count(chosen ? chosen : numbers);
    Verdict verdict = iteration_verdict(like, &selection->filter);
    Counts counts = counts_of(like, &selection->filter, count);
    g_autofree char *value = sweep_point_label(json_object_get(like->data, "sweep"));
    if (*value)
        add_to(row_named(&breakdown->values, value), counts, verdict, count);
    if (!like->target)
        return true;
    g_autofree char *stratum = g_strconcat(value, like->commit, NULL);
    Cell cell = { row_named(&breakdown->strata, stratum)->position,
                  add_to(row_named(&breakdown->boards, like->target), counts, verdict, count),
                  counts };
    g_array_append_val(breakdown->cells, cell);
    return true;
}

static json_t *rows_answer(const Rows *rows)
{
    json_t *answer = json_array();
    for (size_t i = 0; i < rows->list->len; i++) {
        const Row *row = rows->list->pdata[i];
        Counts counts = row->counts;
        Interval interval = rate_interval(counts, CONFIDENCE);
        json_array_append_new(
            answer,
            json_pack("{sosIsIsIsIsos[ff]}", "name", json_text(row->name), "passed",
                      (json_int_t)counts.passed, "failed", (json_int_t)counts.failed, "untestable",
                      (json_int_t)row->untestable, "aborted", (json_int_t)row->aborted, "rate",
                      json_finite((double)counts.failed / (double)counts_total(counts)), "interval",
                      interval.low, interval.high));
    }
    return answer;
}

static json_t *boards_answer(const Breakdown *breakdown)
{
    json_t *answer = rows_answer(&breakdown->boards);
    size_t boards = breakdown->boards.list->len;
    size_t strata = breakdown->strata.list->len;
    if (!strata || boards * strata > CELL_LIMIT)
        return answer;
    g_autofree Counts *table = g_new0(Counts, boards * strata);
    g_autofree double *p = g_new(double, boards);
    for (size_t i = 0; i < breakdown->cells->len; i++) {
        Cell cell = g_array_index(breakdown->cells, Cell, i);
        Counts *sum = &table[cell.stratum * boards + cell.board];
        *sum = counts_add(*sum, cell.counts);
    }
    outlier_boards(table, strata, boards, p);
    for (size_t i = 0; i < boards; i++) {
        json_object_set_new(json_array_get(answer, i), "p", json_finite(p[i]));
        json_object_set_new(json_array_get(answer, i), "stands_out", json_boolean(p[i] <= ALPHA));
    }
    return answer;
}

static int by_name(const void *a, const void *b)
{
    return strverscmp((*(Row *const *)a)->name, (*(Row *const *)b)->name);
}

/* Rows stand in the order that the user gave, not in that of the first results. */
static void list_rows(Breakdown *breakdown, const Report *report)
{
    size_t i;
    json_t *item;
    json_array_foreach (json_object_get(report->settings, "targets"), i, item)
        row_named(&breakdown->boards, json_get_text_or(item, "name", ""));
    g_autoptr(json_t) points = sweep_points(json_object_get(report_options(report), "sweep"), NULL);
    json_array_foreach (points, i, item) {
        g_autofree char *label = sweep_point_label(item);
        row_named(&breakdown->values, label);
    }
}

void breakdown_add(json_t *answer, const Report *report, const Selection *selection)
{
    Breakdown breakdown = { selection, rows_new(), rows_new(), rows_new(),
                            g_array_new(false, false, sizeof(Cell)) };
    list_rows(&breakdown, report);
    bool lists_values = breakdown.values.list->len;
    /* The tally has read the same batches, so this cannot fail. */
    report_each_batch(report, add_batch, &breakdown, NULL);
    if (!lists_values)
        g_ptr_array_sort(breakdown.values.list, by_name);
    if (breakdown.boards.list->len)
        json_object_set_new(answer, "boards", boards_answer(&breakdown));
    if (breakdown.values.list->len)
        json_object_set_new(answer, "sweep", rows_answer(&breakdown.values));
    rows_clear(&breakdown.boards);
    rows_clear(&breakdown.values);
    rows_clear(&breakdown.strata);
    g_array_unref(breakdown.cells);
}
