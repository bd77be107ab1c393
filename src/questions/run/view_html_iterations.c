#include "src/questions/run/view_html.h"

#include "src/questions/run/view_cases.h"

#include <math.h>

enum { VERDICTS_HEIGHT = 90, TIMES_HEIGHT = 70 };
static const double PASS_PIXELS = 2, LEAST_FAIL_PIXELS = 6, UNJUDGED_PIXELS = 10;

static Figure column_name(const json_t *column)
{
    json_int_t first = json_get_int(column, "first"), last = json_get_int(column, "last");
    return first == last ? figure("#%lld", first) : figure("#%lld to #%lld", first, last);
}

static double unjudged_in(const json_t *column)
{
    return json_get_number(column, "untestable") + json_get_number(column, "abort");
}

static double size_of(const json_t *column)
{
    return json_get_number(column, "good") + json_get_number(column, "bad") +
           json_get_number(column, "na") + unjudged_in(column);
}

static double bad_share(const json_t *column)
{
    return json_get_number(column, "bad") / fmax(size_of(column), 1);
}

static uint64_t first_log_in(const json_t *answer, const json_t *column)
{
    const json_t *logs = json_object_get(json_object_get(answer, "history"), "logs");
    json_int_t found = 0;
    for (size_t i = 0; i < json_array_size(logs); i++) {
        const json_t *log = json_array_get(logs, i);
        json_int_t number = json_get_int(log, "iteration");
        if (json_get_int(column, "first") > number || number > json_get_int(column, "last"))
            continue;
        if (!text_is(log, "verdict", "good"))
            return number;
        found = number;
    }
    return found;
}

static void draw_verdicts(const Chart *chart, size_t slot, const json_t *column, uint64_t log)
{
    double top = chart->top, at = (double)slot, pixel = top / chart->height;
    chart_group(chart, log ? figure("log-%lld", (json_int_t)log).text : NULL,
                "%s: %lld good, %lld bad, %.0f untestable or aborted", column_name(column).text,
                json_get_int(column, "good"), json_get_int(column, "bad"), unjudged_in(column));
    chart_box(chart, "reach", (Interval){ at, at + 1 }, (Interval){ 0, top });
    if (json_get_int(column, "bad"))
        chart_bar(chart, "fail", at,
                  (Interval){ 0, fmax(bad_share(column), LEAST_FAIL_PIXELS * pixel) });
    else if (json_get_int(column, "good"))
        chart_bar(chart, "pass", at, (Interval){ 0, PASS_PIXELS * pixel });
    if (unjudged_in(column) > 0)
        chart_bar(chart, "other", at, (Interval){ top - UNJUDGED_PIXELS * pixel, top });
    chart_group_end(chart);
}

static void end_chart(const Chart *chart, const json_t *columns, const char *legend)
{
    const json_t *last = json_array_get(columns, json_array_size(columns) - 1);
    chart_end(chart, figure("#%lld", json_get_int(json_array_get(columns, 0), "first")).text,
              figure("#%lld", json_get_int(last, "last")).text, legend);
}

static void add_verdicts(Html *html, const json_t *answer, const json_t *columns)
{
    size_t count = json_array_size(columns);
    double highest = 0, width = size_of(json_array_get(columns, 0));
    for (size_t i = 0; i < count; i++)
        highest = fmax(highest, bad_share(json_array_get(columns, i)));
    bool is_pooled = json_get_int(answer, "iterations") > (json_int_t)count;
    Chart chart = { html, is_pooled ? VERDICTS_HEIGHT : VERDICTS_HEIGHT / 2, (double)count,
                    chart_ceiling(highest) };
    if (is_pooled)
        chart_begin(
            &chart,
            figure("Share that failed, of each %s", counted((uint64_t)width, "iteration").text)
                .text,
            chart_percent);
    else
        chart_begin(&chart, "Verdict of each iteration", NULL);
    for (size_t i = 0; i < count; i++) {
        const json_t *column = json_array_get(columns, i);
        draw_verdicts(&chart, i, column, first_log_in(answer, column));
    }
    end_chart(&chart, columns,
              is_pooled ? "fail=failed|pass=none failed|other=some were untestable or aborted"
                        : "fail=failed|pass=passed|other=untestable or aborted");
}

static void draw_time(const Chart *chart, size_t slot, const json_t *column, bool is_pooled)
{
    Interval spread = { json_get_number(column, "shortest"), json_get_number(column, "longest") };
    double median = json_get_number(column, "median"), at = (double)slot;
    if (is_pooled) {
        chart_group(chart, NULL, "%s: median %s, from %s to %s", column_name(column).text,
                    duration(median).text, duration(spread.low).text, duration(spread.high).text);
        chart_bar(chart, "band", at, spread);
        chart_line(chart, "level", (Interval){ at, at + 1 }, (Interval){ median, median });
    } else {
        chart_group(chart, NULL, "%s: %s", column_name(column).text, duration(median).text);
        chart_bar(chart, "time", at, (Interval){ 0, median });
    }
    chart_group_end(chart);
}

static Figure time_label(double seconds)
{
    return seconds > 0 ? duration(seconds) : figure("0");
}

static void add_times(Html *html, const json_t *answer, const json_t *columns)
{
    json_int_t timed = json_get_int(json_object_get(answer, "history"), "timed");
    size_t count = json_array_size(columns);
    if (!timed)
        return;
    bool is_pooled = json_get_int(answer, "iterations") > (json_int_t)count;
    double longest = 0;
    for (size_t i = 0; i < count; i++)
        longest = fmax(longest, json_get_number(json_array_get(columns, i), "longest"));
    Chart chart = { html, TIMES_HEIGHT, (double)count, chart_ceiling(longest) };
    chart_begin(&chart,
                timed < json_get_int(answer, "iterations")
                    ? figure("Duration, from a sample of %s", counted(timed, "iteration").text).text
                    : "Duration",
                time_label);
    for (size_t i = 0; i < count; i++)
        if (json_object_get(json_array_get(columns, i), "median"))
            draw_time(&chart, i, json_array_get(columns, i), is_pooled);
    end_chart(&chart, columns, is_pooled ? "level=median, from shortest to longest" : NULL);
}

void html_run_iterations(Html *html, const json_t *answer)
{
    const json_t *columns = json_object_get(json_object_get(answer, "history"), "columns");
    const json_t *clusters = json_object_get(answer, "clusters");
    if (json_array_size(columns) < 2)
        return;
    html_section(html, "Iterations", NULL);
    for (size_t i = 0; i < json_array_size(clusters); i++)
        html_prose(html, TONE_WARN, text_cluster, json_array_get(clusters, i));
    add_verdicts(html, answer, columns);
    add_times(html, answer, columns);
}
