#include "src/questions/run/answer_metrics.h"

static bool lacks_a_name(const MetricTable *table)
{
    for (char **pattern = table->patterns; *pattern; pattern++)
        if (!strpbrk(*pattern, "*?") && !metric_table_find(table, *pattern))
            return true;
    return false;
}

MetricTable *run_metrics_read(const Report *report, const json_t *options, MetricScope scope,
                              GError **error)
{
    const json_t *patterns = json_object_get(options, "metric");
    patterns = patterns ? patterns : json_object_get(report_options(report), "metric");
    g_autoptr(MetricTable) fast = metric_table_new(patterns);
    metric_table_add_measured(fast, report, scope);
    if (!lacks_a_name(fast))
        return g_steal_pointer(&fast);
    g_autoptr(MetricTable) table = metric_table_new(patterns);
    return metric_table_add_report(table, report, scope, error) ? g_steal_pointer(&table) : NULL;
}

void run_metrics_write_json(const MetricTable *table, json_t *json)
{
    for (size_t i = 0; i < table->series->len; i++) {
        const MetricSeries *series = table->series->pdata[i];
        MetricSummary summary = metric_series_summary(series);
        json_append_at(
            json, "metrics",
            json_pack("{soso sIso s[oo] soso sIsI so}", "name", json_text(series->name), "unit",
                      json_text(series->unit), "n", (json_int_t)summary.count, "median",
                      json_finite(summary.median), "quartiles", json_finite(summary.low_quartile),
                      json_finite(summary.high_quartile), "min", json_finite(summary.least), "max",
                      json_finite(summary.most), "outliers", (json_int_t)summary.outliers,
                      "missing", (json_int_t)metric_series_missing(table, series), "reason",
                      json_text(series->why)));
    }
}
