#include "src/questions/history/view.h"

#include "reports/render/chart.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_ROWS = 150, MOST_COLUMNS = 120, MOST_FAILURES = 20 };

/* Neighbouring commits, or a single one. */
typedef struct {
    Counts counts;
    bool has_lab;
    double sum; /* of a measurement, whose values count as passes */
} GridCell;

typedef struct {
    const ResultHistory *history;
    const Track *track;
    size_t width; /* points in a cell */
    GridCell cells[MOST_COLUMNS];
} GridRow;

static void add_to_cell(HistoryResult *result, const Streak *streak, void *context)
{
    GridRow *row = context;
    GridCell *cell = &row->cells[result->point / row->width];
    if (result->is_lab)
        cell->has_lab = true;
    else
        cell->counts = counts_add(cell->counts, track_counts(row->track, streak));
}

/* Returns the highest mean. */
static double add_values(GridRow *row)
{
    double top = 0;
    for (size_t i = 0; i < row->track->values->len; i++) {
        TrackValue value = g_array_index(row->track->values, TrackValue, i);
        size_t point = lane_result(row->track->lane, value.result)->point;
        if (point == LEFT_OUT)
            continue;
        row->cells[point / row->width].sum += fabs(value.number);
        row->cells[point / row->width].counts.passed++;
    }
    for (const GridCell *cell = row->cells; cell < row->cells + MOST_COLUMNS; cell++)
        top = fmax(top, cell->sum / fmax(1, (double)cell->counts.passed));
    return top;
}

static void draw_cell(const Chart *chart, const GridRow *row, size_t column, double top,
                      const char *anchor)
{
    const GridCell *cell = &row->cells[column];
    if (cell->has_lab)
        chart_bar(chart, "other", (double)column, (Interval){ 0.7, 1 });
    if (cell->counts.failed) {
        chart_group(chart, anchor, "%s: %s failed",
                    history_point_label(row->history, column * row->width).text,
                    rate_fraction((Rate){ .counts = cell->counts }).text);
        chart_bar(chart, "fail", (double)column,
                  (Interval){ 0, 0.3 + 0.4 * counts_rate(cell->counts) });
        chart_group_end(chart);
    } else if (cell->counts.passed) {
        double height = top > 0 ? 0.7 * cell->sum / (double)cell->counts.passed / top : 0.12;
        chart_bar(chart, "pass", (double)column, (Interval){ 0, height });
    }
}

static void add_row(Document *doc, const ResultHistory *history, const CaseHistory *item,
                    size_t number)
{
    size_t points = history->points->len;
    GridRow row = { history, item->track, .width = (points + MOST_COLUMNS - 1) / MOST_COLUMNS };
    size_t columns = (points + row.width - 1) / row.width;
    Figure anchor = figure("failures-%zu", number);
    double top = item->track->values ? add_values(&row) : 0;
    track_walk(item->track, add_to_cell, &row);
    doc_cells(doc, "%s", "");
    if (item->failure)
        doc_add_link(doc, anchor.text, item->label);
    else
        doc_add(doc, INK_PLAIN, "%s", item->label);
    history_add_lane(doc, item);
    Chart chart = { doc, LANE_PIXELS, (double)columns, 1 };
    chart_lane_begin(&chart);
    for (size_t i = 0; i < columns; i++)
        draw_cell(&chart, &row, i, top, anchor.text);
    for (size_t i = 0; i < case_changes(item); i++) {
        const CaseChange *change = case_change(item, i);
        chart_group(&chart, NULL, "%s in %s..%s", change->is_worse ? "Worse" : "Better",
                    history_point_label(history, change->older).text,
                    history_point_label(history, change->newer).text);
        chart_sign(&chart, "change", (double)change->likeliest / (double)row.width, 0.85,
                   change->is_worse ? "▾" : "▿");
        chart_group_end(&chart);
    }
    chart_lane_end(&chart);
}

typedef struct {
    const HistoryResult *result;
    const char *message;
} ListedFailure;

static void list_failure(HistoryResult *result, const Streak *streak, void *failures)
{
    if (streak->failed && !result->is_lab)
        g_array_append_vals(failures, &(ListedFailure){ result, streak->message }, 1);
}

static int latest_first(const void *a, const void *b)
{
    uint32_t left = ((const ListedFailure *)a)->result->point;
    uint32_t right = ((const ListedFailure *)b)->result->point;
    return (left < right) - (left > right);
}

static void add_failures(Document *doc, const ResultHistory *history, const CaseHistory *item,
                         size_t number)
{
    g_autoptr(GArray) failures = g_array_new(false, false, sizeof(ListedFailure));
    track_walk(item->track, list_failure, failures);
    g_array_sort(failures, latest_first);
    doc_anchor(doc, figure("failures-%zu", number).text);
    doc_fold(doc, INK_PLAIN, "{%s}", item->label);
    history_add_lane(doc, item);
    for (size_t i = 0; i < MIN(failures->len, MOST_FAILURES); i++) {
        const ListedFailure *failure = &g_array_index(failures, ListedFailure, i);
        doc_item(doc, INK_PLAIN, "{%s} in {%s}",
                 history_point_label(history, failure->result->point).text, failure->result->path);
        if (failure->result->iteration)
            doc_add(doc, INK_PLAIN, ", iteration %" PRIu64, failure->result->iteration);
        if (failure->message)
            doc_add(doc, INK_PLAIN, ": %s", failure->message);
    }
    doc_left_out(doc, failures->len, MOST_FAILURES, "failures");
    doc_fold_end(doc);
}

static size_t count_rows(const HistoryAnswer *answer)
{
    return answer->cases->len - (answer->options.metric ? 0 : answer->trends[TREND_STEADY]);
}

void history_grid_view(Document *doc, const HistoryAnswer *answer)
{
    const ResultHistory *history = answer->history;
    size_t count = count_rows(answer);
    if (!count)
        return;
    g_autofree char *lead =
        g_strdup_printf("From %s on the left to %s. A triangle marks a change.",
                        history_point_label(history, 0).text,
                        history_point_label(history, history->points->len - 1).text);
    doc_section(doc, "Cases by commits", lead);
    doc_table(doc, "grid", TABLE_NO_GAP, "case|~history");
    for (size_t i = 0; i < MIN(count, MOST_ROWS); i++)
        add_row(doc, history, answer->cases->pdata[i], i);
    if (!answer->options.metric)
        chart_legend(doc, "pass=passed|fail=failed|other=a bad night");
    doc_left_out(doc, count, MOST_ROWS, "cases");
}

void history_failures_view(Document *doc, const HistoryAnswer *answer)
{
    for (size_t i = 0, listed = 0; i < MIN(count_rows(answer), MOST_ROWS); i++) {
        const CaseHistory *item = answer->cases->pdata[i];
        if (!item->failure)
            continue;
        if (!listed++)
            doc_section(doc, "Failures", "The latest first.");
        add_failures(doc, answer->history, item, i);
    }
}
