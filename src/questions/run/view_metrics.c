#include "reports/render/chart.h"
#include "src/questions/run/view_parts.h"
#include "src/questions/shared/metrics_view.h"
#include "stats/quantile.h"

#include <inttypes.h>
#include <math.h>

enum { ROWS_SHOWN = 40, CHARTS_SHOWN = 12, BINS = 12, COLUMNS = 120, CHART_HEIGHT = 110 };

static double number_at(const MetricSeries *series, size_t index)
{
    return g_array_index(series->points, MetricPoint, index).number;
}

/* A histogram in one line, from the least value to the most, less the outliers. */
static Figure histogram(const MetricSeries *series, const MetricSummary *summary)
{
    static const char *const bars[] = { "_", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
    double reach = 3 * (summary->high_quartile - summary->low_quartile);
    double low = fmax(summary->least, summary->low_quartile - reach);
    double width = fmin(summary->most, summary->high_quartile + reach) - low;
    uint64_t counts[BINS] = { 0 }, highest = 0;
    for (size_t i = 0; isfinite(width) && width > 0 && i < summary->count; i++)
        if (!metric_is_outlier(summary, number_at(series, i))) {
            size_t bin = (size_t)fmin(BINS - 1, (number_at(series, i) - low) / width * BINS);
            counts[bin]++;
            highest = MAX(highest, counts[bin]);
        }
    Figure line = { 0 };
    for (size_t bin = 0; highest && bin < BINS; bin++)
        g_strlcat(line.text, bars[(counts[bin] * 8 + highest - 1) / highest], sizeof line.text);
    return line;
}

static void add_row(Document *doc, const MetricSeries *series)
{
    MetricSummary summary = metric_series_summary(series);
    doc_cell(doc, INK_PLAIN, "%s", series->name);
    doc_count_cell(doc, INK_PLAIN, summary.count);
    const double numbers[] = { summary.median, summary.high_quartile - summary.low_quartile,
                               summary.least, summary.most };
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        doc_number_cell(doc, numbers[i], "%s", metric_figure(numbers[i], series->unit).text);
    doc_count_cell(doc, INK_WARN, summary.outliers);
    doc_cell(doc, INK_PLAIN, "%s", histogram(series, &summary).text);
}

/* Of the values from `first` to `end`. The chart shows (value - base) / scale. */
static void add_column(const Chart *chart, const MetricSeries *series, size_t column, double base,
                       double scale)
{
    size_t count = series->points->len, columns = (size_t)chart->slots;
    size_t first = count * column / columns, length = count * (column + 1) / columns - first;
    g_autofree double *numbers = g_new(double, length);
    Interval range = { INFINITY, -INFINITY };
    for (size_t i = 0; i < length; i++) {
        numbers[i] = number_at(series, first + i);
        range = (Interval){ fmin(range.low, numbers[i]), fmax(range.high, numbers[i]) };
    }
    double median = median_in_place(numbers, length), level = (median - base) / scale;
    double at = (double)column;
    chart_group(chart, NULL, "%s#%" PRIu64 ": %s", length > 1 ? "median from " : "",
                g_array_index(series->points, MetricPoint, first).iteration,
                metric_figure(median, series->unit).text);
    chart_bar(chart, "band", at,
              (Interval){ (range.low - base) / scale, (range.high - base) / scale });
    chart_line(chart, "level", (Interval){ at, at + 1 }, (Interval){ level, level });
    chart_group_end(chart);
}

static void add_chart(Document *doc, const MetricSeries *series)
{
    MetricSummary summary = metric_series_summary(series);
    double base = fmin(0, summary.least), height = summary.most - base;
    if (summary.count < 2 || !isfinite(height) || height < 1e-200 || height > 1e200)
        return;
    double scale = pow(1000, floor(log10(height) / 3));
    Chart chart = { doc, CHART_HEIGHT, (double)MIN(summary.count, COLUMNS),
                    chart_ceiling(height / scale) };
    chart_begin(&chart, series->name, NULL);
    for (int half = 0; half <= 2; half++) {
        double value = chart.top * half / 2;
        chart_grid_line(&chart, value, metric_figure(base + value * scale, series->unit).text);
    }
    for (size_t column = 0; column < (size_t)chart.slots; column++)
        add_column(&chart, series, column, base, scale);
    const MetricPoint *points = &g_array_index(series->points, MetricPoint, 0);
    chart_end(&chart, figure("#%" PRIu64, points[0].iteration).text,
              figure("#%" PRIu64, points[summary.count - 1].iteration).text, NULL);
}

void run_view_metrics(Document *doc, const RunAnswer *answer)
{
    const MetricTable *table = answer->metrics;
    size_t count = table->series->len, shown = *table->patterns ? count : MIN(count, ROWS_SHOWN);
    if (metric_table_unmet(table))
        doc_line(doc, INK_WARN, "No run gave a value of %s.", metric_table_unmet(table));
    if (!count)
        return;
    doc_table(doc, "measurements", 0, "metric|#runs|#median|#IQR|#min|#max|#outliers|shape");
    doc_table_title(doc, "Measurements",
                    "Of the runs that passed. Half of them lie within the IQR.");
    for (size_t i = 0; i < shown; i++)
        add_row(doc, table->series->pdata[i]);
    if (shown < count)
        doc_line(doc, INK_PLAIN, "And %zu more; {--metric '*'} shows them.", count - shown);
    for (size_t i = 0; i < shown; i++) {
        const MetricSeries *series = table->series->pdata[i];
        if (metric_series_missing(table, series))
            doc_line(doc, INK_WARN, "%s is missing from %s that passed%s%s.", series->name,
                     plural(metric_series_missing(table, series), "run").text,
                     series->why ? ": " : "", series->why ? series->why : "");
    }
    for (size_t i = 0; doc_is_page(doc) && i < MIN(count, CHARTS_SHOWN); i++)
        add_chart(doc, table->series->pdata[i]);
}
