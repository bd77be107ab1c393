/* Measurements: from each one's values to its changes. */
#include "src/questions/history/answer_parts.h"

#include "src/model/values.h"
#include "stats/history/level_cuts.h"
#include "stats/quantile.h"

typedef struct {
    uint32_t point;
    double number;
} PlacedValue;

static int by_point(const void *a, const void *b)
{
    const PlacedValue *left = a, *right = b;
    return (left->point > right->point) - (left->point < right->point);
}

/* The runs of one commit share a build and a night, so each point gives one value: their median. */
static size_t load(CaseHistory *item, double *series, uint32_t *points)
{
    const Track *track = item->track;
    g_autoptr(GArray) placed = g_array_new(false, false, sizeof(PlacedValue));
    for (size_t i = 0; i < track->values->len; i++) {
        TrackValue value = g_array_index(track->values, TrackValue, i);
        const HistoryResult *result = lane_result(track->lane, value.result);
        if (result->point == LEFT_OUT)
            continue;
        g_array_append_vals(placed, &(PlacedValue){ result->point, value.number }, 1);
        if (!item->latest || result->point > item->latest->point)
            item->latest = result;
    }
    g_array_sort(placed, by_point);
    g_autofree double *numbers = g_new(double, placed->len + 1);
    size_t count = 0;
    for (size_t i = 0; i < placed->len; count++) {
        size_t repeats = 0;
        points[count] = g_array_index(placed, PlacedValue, i).point;
        while (i < placed->len && g_array_index(placed, PlacedValue, i).point == points[count])
            numbers[repeats++] = g_array_index(placed, PlacedValue, i++).number;
        series[count] = median_in_place(numbers, repeats);
    }
    return count;
}

/* It reorders that part of the series. */
static HistoryLevel level_of(double *series, size_t from, size_t to)
{
    return (HistoryLevel){ median_in_place(series + from, to - from), { .passed = to - from } };
}

static void mark_failure(HistoryResult *result, const Streak *streak G_GNUC_UNUSED, void *at)
{
    ((Counts *)at)[result->point].failed = 1;
}

/* A case that fails gives no value, but is not gone. */
static void trace_failures(const HistoryAnswer *answer, CaseHistory *item, const uint32_t *points,
                           size_t count, double level)
{
    if (item->last + 1 == answer->history->points->len)
        return;
    g_autofree Counts *series = g_new0(Counts, answer->history->points->len);
    track_walk_failures(item->track, mark_failure, series);
    for (size_t i = 0; i < count; i++)
        series[points[i]] = (Counts){ .passed = 1 };
    size_t length = 0;
    for (size_t point = item->first; point < answer->history->points->len; point++) {
        if (!counts_total(series[point]))
            continue;
        item->last = point;
        series[length++] = series[point];
    }
    item->failing_since = odd_last_failures(series, length, level);
}

static size_t count_failing(const HistoryAnswer *answer)
{
    size_t count = 0;
    for (size_t i = 0; i < answer->history->tracks->len; i++)
        count += ((const Track *)answer->history->tracks->pdata[i])->has_failed;
    return MIN(count, answer->cases->len);
}

void history_trace_levels(HistoryAnswer *answer)
{
    HistoryOptions options = answer->options;
    g_autofree double *series = g_new0(double, answer->history->points->len + 1);
    g_autofree uint32_t *points = g_new0(uint32_t, answer->history->points->len + 1);
    double failing = (double)MAX(1, count_failing(answer));
    for (size_t i = 0; i < answer->cases->len; i++) {
        CaseHistory *item = answer->cases->pdata[i];
        size_t count = load(item, series, points);
        if (!count)
            continue;
        g_autoptr(GArray) cuts =
            level_cuts_find(series, count, options.alpha / answer->cases->len, options.confidence);
        item->total.passed = count;
        item->first = points[0];
        item->last = points[count - 1];
        trace_failures(answer, item, points, count, options.alpha / failing);
        item->now = level_of(series, 0, segments_start(cuts, 1, count));
        for (size_t j = 0; j < cuts->len; j++) {
            SeriesCut *cut = &g_array_index(cuts, SeriesCut, j);
            HistoryLevel after = level_of(series, cut->at, segments_start(cuts, j + 2, count));
            cut->p *= answer->cases->len;
            if (after.value != item->now.value)
                case_add_change(item, cut, points, item->now, after,
                                (after.value > item->now.value) !=
                                    (options.higher_is_better || unit_is_rate(item->track->step)));
            item->now = after;
        }
    }
}
