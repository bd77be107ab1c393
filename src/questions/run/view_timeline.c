/* What a run's page draws along its iterations. */
#include "src/questions/run/view_parts.h"

#include <math.h>

enum { VERDICTS_HEIGHT = 90, TIMES_HEIGHT = 70 };
static const double PASS_PIXELS = 2, LEAST_FAIL_PIXELS = 6, UNJUDGED_PIXELS = 10;

void run_view_marks_cell(Document *doc, const RunAnswer *answer, const void *owner)
{
    /* Each mark has its own thickness and height, so colour is never needed. */
    static const StripStroke strokes[] = {
        { MARK_PASSED, "pass", 15, 18 },    { MARK_SKIPPED, "skip", 5, 12 },
        { MARK_ERROR, "other", 0, 6 },      { MARK_FAILED, "fail", 9, 18 },
        { MARK_FAILED + 1, "fail", 6, 18 }, { MARK_FAILED + 2, "fail", 3, 18 },
        { MARK_FAILED + 3, "fail", 0, 18 }, { 0 },
    };
    chart_strip_cell(doc, run_timeline_marks(answer->timeline, owner), strokes);
}

static Figure column_name(const TimelineColumn *column)
{
    uint64_t first = column->numbers.first, last = column->numbers.last;
    return first == last ? figure("#%" PRIu64, first)
                         : figure("#%" PRIu64 " to #%" PRIu64, first, last);
}

static uint64_t unjudged_in(const TimelineColumn *column)
{
    return column->verdicts[VERDICT_UNTESTABLE] + column->verdicts[VERDICT_ABORT];
}

static uint64_t size_of(const TimelineColumn *column)
{
    const uint64_t *verdicts = column->verdicts;
    return verdicts[VERDICT_GOOD] + verdicts[VERDICT_BAD] + verdicts[VERDICT_NA] +
           unjudged_in(column);
}

static double bad_share(const TimelineColumn *column)
{
    return (double)column->verdicts[VERDICT_BAD] / fmax((double)size_of(column), 1);
}

static void draw_verdicts(const Chart *chart, double at, const TimelineColumn *column, Figure log)
{
    uint64_t good = column->verdicts[VERDICT_GOOD], bad = column->verdicts[VERDICT_BAD];
    double top = chart->top, pixel = top / chart->height;
    chart_group(chart, *log.text ? log.text : NULL,
                "%s: %" PRIu64 " good, %" PRIu64 " bad, %" PRIu64 " untestable or aborted",
                column_name(column).text, good, bad, unjudged_in(column));
    chart_box(chart, "reach", (Interval){ at, at + 1 }, (Interval){ 0, top });
    if (bad)
        chart_bar(chart, "fail", at,
                  (Interval){ 0, fmax(bad_share(column), LEAST_FAIL_PIXELS * pixel) });
    else if (good)
        chart_bar(chart, "pass", at, (Interval){ 0, PASS_PIXELS * pixel });
    if (unjudged_in(column))
        chart_bar(chart, "other", at, (Interval){ top - UNJUDGED_PIXELS * pixel, top });
    chart_group_end(chart);
}

static void end_chart(const Chart *chart, const RunTimeline *timeline, const char *legend)
{
    chart_end(chart, figure("#%" PRIu64, timeline->columns[0].numbers.first).text,
              figure("#%" PRIu64, timeline->columns[timeline->n_columns - 1].numbers.last).text,
              legend);
}

static double column_of(const RunTimeline *timeline, uint64_t number)
{
    size_t i = 0;
    while (i + 1 < timeline->n_columns && timeline->columns[i].numbers.last < number)
        i++;
    return (double)i;
}

/* The shade reaches above the bars, where it is a link to the cluster's log. */
static void shade_cluster(const Chart *chart, const RunTimeline *timeline,
                          const FailureCluster *cluster)
{
    const FailureExcerpt *example = run_timeline_failure(timeline, cluster);
    Span numbers = cluster->numbers;
    chart_group(chart, example ? failure_anchor(example).text : NULL,
                "A cluster of failures, from #%" PRIu64 " to #%" PRIu64, numbers.first,
                numbers.last);
    chart_shade(chart, (Interval){ column_of(timeline, numbers.first),
                                   column_of(timeline, numbers.last) + 1 });
    chart_group_end(chart);
}

static void add_verdicts(Document *doc, const RunAnswer *answer, bool is_pooled)
{
    const RunTimeline *timeline = answer->timeline;
    const GPtrArray *clusters = answer->failures->clusters;
    const TimelineColumn *columns = timeline->columns;
    double highest = 0;
    for (size_t i = 0; i < timeline->n_columns; i++)
        highest = fmax(highest, bad_share(&columns[i]));
    Chart chart = { doc, is_pooled ? VERDICTS_HEIGHT : VERDICTS_HEIGHT / 2,
                    (double)timeline->n_columns, chart_ceiling(highest) };
    Figure width = counted(size_of(&columns[0]), "iteration");
    if (is_pooled)
        chart_begin(&chart, figure("Share that failed, of each %s", width.text).text,
                    chart_percent);
    else
        chart_begin(&chart, "Verdict of each iteration", NULL);
    for (size_t i = 0; i < clusters->len; i++)
        shade_cluster(&chart, timeline, clusters->pdata[i]);
    for (size_t i = 0; i < timeline->n_columns; i++)
        draw_verdicts(&chart, (double)i, &columns[i], log_anchor(timeline, columns[i].numbers));
    g_autofree char *legend =
        g_strconcat(is_pooled ? "fail=failed|pass=none failed|other=some were untestable or aborted"
                              : "fail=failed|pass=passed|other=untestable or aborted",
                    clusters->len ? "|cluster=a cluster of failures" : "", NULL);
    end_chart(&chart, timeline, legend);
}

static void draw_time(const Chart *chart, double at, const TimelineColumn *column, bool is_pooled)
{
    double median = column->median;
    if (is_pooled) {
        chart_group(chart, NULL, "%s: median %s, from %s to %s", column_name(column).text,
                    duration(median).text, duration(column->shortest).text,
                    duration(column->longest).text);
        chart_bar(chart, "band", at, (Interval){ column->shortest, column->longest });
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

static void add_times(Document *doc, const RunTimeline *timeline, uint64_t iterations,
                      bool is_pooled)
{
    double longest = 0;
    for (size_t i = 0; i < timeline->n_columns; i++)
        longest = fmax(longest, timeline->columns[i].longest);
    Chart chart = { doc, TIMES_HEIGHT, (double)timeline->n_columns, chart_ceiling(longest) };
    Figure sampled =
        figure("Duration, from a sample of %s", counted(timeline->n_timed, "iteration").text);
    chart_begin(&chart, timeline->n_timed < iterations ? sampled.text : "Duration", time_label);
    for (size_t i = 0; i < timeline->n_columns; i++)
        if (timeline->columns[i].longest > 0)
            draw_time(&chart, (double)i, &timeline->columns[i], is_pooled);
    end_chart(&chart, timeline, is_pooled ? "level=median, from shortest to longest" : NULL);
}

void run_view_timeline(Document *doc, const RunAnswer *answer)
{
    const RunTimeline *timeline = answer->timeline;
    uint64_t iterations = tally_iterations(answer->tally);
    bool is_pooled = iterations > timeline->n_columns;
    if (timeline->n_columns < 2)
        return;
    doc_section(doc, "Iterations", NULL);
    run_view_clusters(doc, answer);
    add_verdicts(doc, answer, is_pooled);
    if (timeline->n_timed)
        add_times(doc, timeline, iterations, is_pooled);
}
