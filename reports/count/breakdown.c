#include "reports/count/breakdown.h"

#include "reports/count/counts_json.h"
#include "reports/count/judge.h"
#include "src/model/sweep.h"
#include "stats/outlier.h"

static const double ALPHA = 0.05;
enum { CELL_LIMIT = 1 << 22 }; /* boards times strata; past it, no board is tested */

typedef struct {
    GArray *list;      /* of BreakdownRow */
    GHashTable *index; /* from a name to its position + 1 */
} NamedRows;

typedef struct {
    size_t stratum, board;
    Counts counts;
} StratumCell;

typedef struct {
    const Selection *selection;
    NamedRows boards, values;
    NamedRows strata; /* a commit and a swept value: only there are boards alike */
    GArray *cells;
} BreakdownCounter;

static NamedRows rows_new(void)
{
    return (NamedRows){ g_array_new(false, false, sizeof(BreakdownRow)),
                        g_hash_table_new(NULL, NULL) };
}

/* Drops the index, and returns the list. */
static GArray *rows_finish(NamedRows rows)
{
    g_hash_table_unref(rows.index);
    return rows.list;
}

/* Adds the row if it is new. */
static size_t position_of(NamedRows *rows, const char *name)
{
    name = g_intern_string(name);
    if (!g_hash_table_contains(rows->index, name)) {
        g_array_append_vals(rows->list, &(BreakdownRow){ .name = name }, 1);
        g_hash_table_insert(rows->index, (void *)name, GSIZE_TO_POINTER(rows->list->len));
    }
    return GPOINTER_TO_SIZE(g_hash_table_lookup(rows->index, name)) - 1;
}

static size_t add_to(NamedRows *rows, const char *name, Counts counts, Verdict verdict,
                     uint64_t count)
{
    size_t position = position_of(rows, name);
    BreakdownRow *row = &g_array_index(rows->list, BreakdownRow, position);
    row->counts = counts_add(row->counts, counts);
    row->untestable += verdict == VERDICT_UNTESTABLE ? count : 0;
    row->aborted += verdict == VERDICT_ABORT ? count : 0;
    return position;
}

static Counts counts_of(const Iteration *like, const StepFilter *filter, uint64_t count)
{
    const char *judged = json_get_text(like->data, "result"); /* by a search's --case or --match */
    /* As in the tally, a failure stands even if the board then aborted. */
    bool failed = judged ? reading_from_name(judged) == READING_FAIL
                         : steps_verdict(like->steps, filter, VERDICT_UNTESTABLE) == VERDICT_BAD;
    bool passed = judged ? reading_from_name(judged) == READING_PASS
                         : iteration_verdict(like, filter) == VERDICT_GOOD;
    return (Counts){ .failed = failed ? count : 0, .passed = passed ? count : 0 };
}

static bool add_batch(const Iteration *like, const Spans *numbers, void *context,
                      G_GNUC_UNUSED GError **error)
{
    BreakdownCounter *counter = context;
    const Selection *selection = counter->selection;
    g_autoptr(Spans) chosen = spans_chosen(numbers, selection->only);
    uint64_t count = spans_count(chosen);
    Verdict verdict = iteration_verdict(like, &selection->filter);
    Counts counts = counts_of(like, &selection->filter, count);
    g_autofree char *value = sweep_point_label(json_object_get(like->data, "sweep"));
    if (*value)
        add_to(&counter->values, value, counts, verdict, count);
    if (!like->target)
        return true;
    g_autofree char *stratum = g_strconcat(value, like->commit, NULL);
    StratumCell cell = { position_of(&counter->strata, stratum),
                         add_to(&counter->boards, like->target, counts, verdict, count), counts };
    g_array_append_val(counter->cells, cell);
    return true;
}

static void test_boards(const BreakdownCounter *counter)
{
    size_t boards = counter->boards.list->len;
    size_t strata = counter->strata.list->len;
    if (!strata || boards * strata > CELL_LIMIT)
        return;
    g_autofree Counts *table = g_new0(Counts, boards * strata);
    g_autofree double *p = g_new(double, boards);
    for (size_t i = 0; i < counter->cells->len; i++) {
        StratumCell cell = g_array_index(counter->cells, StratumCell, i);
        Counts *sum = &table[cell.stratum * boards + cell.board];
        *sum = counts_add(*sum, cell.counts);
    }
    outlier_boards(table, strata, boards, p);
    for (size_t i = 0; i < boards; i++) {
        BreakdownRow *row = &g_array_index(counter->boards.list, BreakdownRow, i);
        row->is_tested = true;
        row->p = p[i];
        row->stands_out = p[i] <= ALPHA;
    }
}

static int by_name(const void *a, const void *b)
{
    return strverscmp(((const BreakdownRow *)a)->name, ((const BreakdownRow *)b)->name);
}

static void add_configured_rows(BreakdownCounter *counter, const Report *report)
{
    size_t i;
    json_t *item;
    json_array_foreach (json_object_get(report->settings, "targets"), i, item)
        position_of(&counter->boards, json_get_text_or(item, "name", ""));
    g_autoptr(json_t) points = sweep_points(json_object_get(report_options(report), "sweep"), NULL);
    json_array_foreach (points, i, item) {
        g_autofree char *label = sweep_point_label(item);
        position_of(&counter->values, label);
    }
}

Breakdown *breakdown_new(const Report *report, const Selection *selection)
{
    g_autoptr(GArray) cells = g_array_new(false, false, sizeof(StratumCell));
    BreakdownCounter counter = { selection, rows_new(), rows_new(), rows_new(), cells };
    add_configured_rows(&counter, report);
    bool has_configured_values = counter.values.list->len;
    report_each_batch(report, add_batch, &counter, NULL);
    if (!has_configured_values)
        g_array_sort(counter.values.list, by_name);
    test_boards(&counter);
    g_array_unref(rows_finish(counter.strata));
    Breakdown *breakdown = g_new(Breakdown, 1);
    *breakdown = (Breakdown){ rows_finish(counter.boards), rows_finish(counter.values) };
    return breakdown;
}

void breakdown_free(Breakdown *breakdown)
{
    if (!breakdown)
        return;
    g_array_unref(breakdown->boards);
    g_array_unref(breakdown->values);
    g_free(breakdown);
}

static void write_rows(const GArray *rows, json_t *answer, const char *key)
{
    for (size_t i = 0; i < rows->len; i++) {
        const BreakdownRow *row = &g_array_index(rows, BreakdownRow, i);
        json_t *item = json_pack("{so}", "name", json_text(row->name));
        json_object_update_new(item, counts_to_json(row->counts));
        json_set_count(item, "untestable", row->untestable);
        json_set_count(item, "aborted", row->aborted);
        json_set_rate(item, row->counts);
        if (row->is_tested)
            json_object_update_new(
                item, json_pack("{sosb}", "p", json_finite(row->p), "stands_out", row->stands_out));
        json_append_at(answer, key, item);
    }
}

void breakdown_write_json(const Breakdown *breakdown, json_t *answer)
{
    write_rows(breakdown->boards, answer, "boards");
    write_rows(breakdown->values, answer, "sweep");
}
