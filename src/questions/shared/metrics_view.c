#include "src/questions/shared/metrics_view.h"

#include "reports/render/csv.h"
#include "reports/render/table.h"

#include <inttypes.h>
#include <math.h>

enum { QUIET_ROWS = 20 }; /* metrics with nothing to tell are left out past this row */

Figure metric_figure(double number, const char *unit)
{
    g_autofree char *text = metric_format(number, unit);
    return figure("%s", text);
}

static Figure ratio_figure(double ratio)
{
    double away = fabs(ratio - 1);
    int digits = away > 0 && away < 0.01 ? (int)fmin(9, 2 - floor(log10(away))) : 3;
    return !isfinite(ratio) ? figure("-")
           : ratio >= 1000  ? figure("%.0f", ratio)
                            : figure("%.*g", digits + (away < 0.1), ratio);
}

static Ink ink_of(MetricChange change)
{
    return change == METRIC_WORSE       ? INK_BAD
           : change == METRIC_BETTER    ? INK_GOOD
           : change == METRIC_UNDECIDED ? INK_WARN
                                        : INK_PLAIN;
}

static void add_row(Document *doc, const ComparedMetric *item)
{
    doc_row(doc, ink_of(item->change));
    doc_cell(doc, INK_PLAIN, "%s", item->name);
    for (Side side = 0; side < SIDE_COUNT; side++) {
        const MetricSummary *summary = &item->summary[side];
        doc_number_cell(doc, summary->median, "%s",
                        metric_figure(summary->median, item->unit).text);
        doc_count_cell(doc, INK_PLAIN, summary->count);
    }
    Interval range = item->ratio_interval;
    doc_number_cell(doc, item->ratio, "%s", ratio_figure(item->ratio).text);
    doc_number_cell(doc, isfinite(range.high) ? range.low : NAN, "%s to %s",
                    ratio_figure(range.low).text, ratio_figure(range.high).text);
    doc_number_cell(doc, isnan(item->delta) ? NAN : item->p_adjusted, "%.2g", item->p_adjusted);
    doc_badge_cell(doc, ink_of(item->change),
                   item->change == METRIC_UNCHANGED ? "not significant"
                                                    : metric_change_names[item->change]);
}

static void add_table(Document *doc, const Comparison *comparison)
{
    doc_section(doc, "Measurements", "Medians, and the new side's level over the old one's.");
    doc_table(doc, "metrics", 0,
              "metric|#old|#runs=Old runs|#new|#runs=New runs|#ratio|#%g%% interval|#<p|change",
              100 * (1 - comparison->options.alpha));
    size_t shown = 0;
    while (shown < comparison->n_metrics &&
           (shown < QUIET_ROWS || comparison->options.non_significant ||
            comparison->metrics[shown].change <= METRIC_BETTER))
        add_row(doc, &comparison->metrics[shown++]);
    doc_gap(doc);
    if (shown < comparison->n_metrics)
        doc_line(doc, INK_PLAIN, "And %zu more; --non-significant shows them.",
                 comparison->n_metrics - shown);
}

static void add_lost_runs(Document *doc, const Comparison *comparison)
{
    const MetricTable *old = comparison->sides[SIDE_OLD]->metrics;
    const MetricTable *new = comparison->sides[SIDE_NEW]->metrics;
    if (old->failed || new->failed)
        doc_line(doc, INK_WARN,
                 "Failed runs give no value: %" PRIu64 " of %" PRIu64 " old, %" PRIu64
                 " of %" PRIu64 " new.",
                 old->failed, old->failed + old->passed, new->failed, new->failed + new->passed);
    for (size_t i = 0; i < MIN(comparison->n_metrics, QUIET_ROWS); i++) {
        const ComparedMetric *item = &comparison->metrics[i];
        if (!item->summary[SIDE_OLD].count || !item->summary[SIDE_NEW].count)
            continue;
        const char *why = item->series[SIDE_NEW]->why;
        why = why ? why : item->series[SIDE_OLD]->why;
        if (item->missing[SIDE_OLD] || item->missing[SIDE_NEW])
            doc_line(doc, INK_WARN,
                     "%s is missing from %" PRIu64 " old and %" PRIu64 " new runs%s%s.", item->name,
                     item->missing[SIDE_OLD], item->missing[SIDE_NEW], why ? ": " : "",
                     why ? why : "");
        g_autofree char *limit = metric_format(item->offset_limit, item->unit);
        if (!isnan(item->offset_limit))
            doc_line(doc, INK_PLAIN,
                     "Judging by the commits before the old one, two builds may differ in %s by up "
                     "to %s.",
                     item->name, limit);
        if (item->is_unsteady && item->change != METRIC_UNCHANGED)
            doc_line(doc, INK_PLAIN, "%s drifts within a side; its interval allows for that.",
                     item->name);
    }
}

static void add_change(Document *doc, const ComparedMetric *item)
{
    doc_line(doc, ink_of(item->change), "%s: %s went from %s to %s",
             item->change == METRIC_WORSE ? "Regression" : "Improvement", item->name,
             metric_figure(item->summary[SIDE_OLD].median, item->unit).text,
             metric_figure(item->summary[SIDE_NEW].median, item->unit).text);
    if (isfinite(item->ratio))
        doc_add(doc, ink_of(item->change), " (%s%s%%)", item->ratio < 1 ? "" : "+",
                rounded(100 * (item->ratio - 1), 3).text);
    doc_add(doc, ink_of(item->change), ".");
    if (item->may_be_layout)
        doc_line(doc, INK_WARN,
                 "  A change this small may come from code layout alone. Nothing here measured how "
                 "much two builds differ.");
}

void metrics_view(Document *doc, const Comparison *comparison)
{
    add_table(doc, comparison);
    doc_card(doc);
    add_lost_runs(doc, comparison);
    bool has_trivial = false;
    for (size_t i = 0; i < comparison->n_metrics; i++) {
        has_trivial |= comparison->metrics[i].change == METRIC_TRIVIAL;
        if (i < QUIET_ROWS && comparison->metrics[i].change <= METRIC_BETTER)
            add_change(doc, &comparison->metrics[i]);
    }
    if (comparison->blindness && !comparison->suspects_rig)
        doc_line(doc, INK_WARN, "No verdict: %s", comparison->blindness);
    else if (!comparison->n_worse_metrics && !comparison_fails_more(comparison))
        doc_line(doc, INK_BOLD, "No metric is significantly worse%s.",
                 has_trivial ? ", by enough to count" : "");
}

void metrics_hint_view(Document *doc, const Comparison *comparison)
{
    const Sample *old = comparison->sides[SIDE_OLD], *new = comparison->sides[SIDE_NEW];
    if (!isnan(comparison_time_ratio(comparison)))
        doc_line(doc, INK_WARN,
                 "The tests' mean time went from %s to %s. Only failures were judged; "
                 "{--metric time} judges the time.",
                 metric_figure(sample_mean_seconds(old), "s").text,
                 metric_figure(sample_mean_seconds(new), "s").text);
    if (old->has_measurements && new->has_measurements)
        doc_line(doc, INK_PLAIN,
                 "Both sides have measurements, which were not judged; {--metric '*'} does that.");
}

static json_t *side_json(const ComparedMetric *item, Side side)
{
    return json_pack("{sIsosIsI}", "n", (json_int_t)item->summary[side].count, "median",
                     json_finite(item->summary[side].median), "failed",
                     (json_int_t)item->failed[side], "missing", (json_int_t)item->missing[side]);
}

static json_t *metric_json(const ComparedMetric *item)
{
    return json_pack("{soso soso soso s[oo] sosb sosb sssbso sosb}", "name", json_text(item->name),
                     "unit", json_text(item->unit), "old", side_json(item, SIDE_OLD), "new",
                     side_json(item, SIDE_NEW), "delta", json_finite(item->delta), "ratio",
                     json_finite(item->ratio), "ratio_interval",
                     json_finite(item->ratio_interval.low), json_finite(item->ratio_interval.high),
                     "p", json_finite(item->p), "higher_is_better", item->higher_is_better,
                     "p_adjusted", json_finite(item->p_adjusted), "significant",
                     item->is_significant, "change", metric_change_names[item->change], "drifts",
                     item->is_unsteady, "reason", json_text(item->doubt), "offset_limit",
                     json_finite(item->offset_limit), "may_be_layout", item->may_be_layout);
}

void metrics_write_json(const Comparison *comparison, json_t *json)
{
    if (comparison->options.metrics.count)
        json_object_set_new(json, "metrics", json_array());
    else if (!isnan(comparison_time_ratio(comparison)))
        json_object_set_new(json, "time_ratio", json_finite(comparison_time_ratio(comparison)));
    for (size_t i = 0; i < comparison->n_metrics; i++)
        json_append_at(json, "metrics", metric_json(&comparison->metrics[i]));
}

static CsvCell finite_cell(double number)
{
    return csv_real(isfinite(number) ? number : NAN);
}

void metrics_csv(GString *out, const Comparison *comparison)
{
    csv_add_heading(out, "name,change,unit,old_n,old_median,new_n,new_median,ratio,ratio_low,"
                         "ratio_high,p,p_adjusted,significant");
    for (size_t i = 0; i < comparison->n_metrics; i++) {
        const ComparedMetric *item = &comparison->metrics[i];
        const CsvCell row[] = { csv_text(item->name),
                                csv_text(metric_change_names[item->change]),
                                csv_text(item->unit),
                                csv_count(item->summary[SIDE_OLD].count),
                                finite_cell(item->summary[SIDE_OLD].median),
                                csv_count(item->summary[SIDE_NEW].count),
                                finite_cell(item->summary[SIDE_NEW].median),
                                finite_cell(item->ratio),
                                finite_cell(item->ratio_interval.low),
                                finite_cell(item->ratio_interval.high),
                                csv_real(item->p),
                                csv_real(item->p_adjusted),
                                csv_text(item->is_significant ? "true" : "false") };
        csv_add_row(out, row, G_N_ELEMENTS(row));
    }
}

void metrics_junit_cases(JunitSuite *suite, const Comparison *comparison)
{
    for (size_t i = 0; i < comparison->n_metrics; i++) {
        const ComparedMetric *item = &comparison->metrics[i];
        g_autofree char *message =
            g_strdup_printf("%s; old: %s; new: %s; p=%.2e, adjusted %.2e",
                            item->doubt ? item->doubt : metric_change_names[item->change],
                            metric_figure(item->summary[SIDE_OLD].median, item->unit).text,
                            metric_figure(item->summary[SIDE_NEW].median, item->unit).text, item->p,
                            item->p_adjusted);
        Outcome outcome = item->change == METRIC_WORSE ? OUTCOME_FAILED
                          : item->change == METRIC_UNDECIDED || item->change == METRIC_ONLY_NEW
                              ? OUTCOME_SKIPPED
                              : OUTCOME_PASSED;
        junit_add(suite, (JunitCase){ "metric", item->name, outcome, message });
    }
}
