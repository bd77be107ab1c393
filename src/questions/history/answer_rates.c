/* Passes and failures: from each case's streaks to its changes. */
#include "src/questions/history/answer_parts.h"

#include "stats/history/rate_cuts.h"

#include <math.h>

enum { SHORTEST_BREAK = 3 }; /* points that fail, and then points that pass */

/* A case's results, added up by point. */
typedef struct {
    const Track *track;
    Counts *at;       /* all zeros between cases */
    uint32_t *points; /* of the last case that was loaded */
    GPtrArray *mixed; /* the cases that both passed and failed */
} RateColumns;

static void add_to_column(HistoryResult *result, const Streak *streak, void *context)
{
    RateColumns *columns = context;
    if (!result->is_lab)
        columns->at[result->point] =
            counts_add(columns->at[result->point], track_counts(columns->track, streak));
}

static size_t load(size_t index, Counts *series, void *context)
{
    RateColumns *columns = context;
    const CaseHistory *item = columns->mixed->pdata[index];
    size_t count = 0;
    columns->track = item->track;
    track_walk(item->track, add_to_column, columns);
    for (size_t point = item->first; point <= item->last; point++) {
        if (!counts_total(columns->at[point]))
            continue;
        columns->points[count] = point;
        series[count++] = columns->at[point];
        columns->at[point] = (Counts){ 0 };
    }
    return count;
}

typedef struct {
    CaseHistory *item;
    GHashTable *messages; /* to how often each came */
    size_t commonest;
} CaseSummary;

static void summarise(HistoryResult *result, const Streak *streak, void *context)
{
    CaseSummary *summary = context;
    CaseHistory *item = summary->item;
    if (result->is_lab)
        return;
    item->total = counts_add(item->total, track_counts(item->track, streak));
    item->first = MIN(item->first, result->point);
    item->last = MAX(item->last, result->point);
    item->latest = result->point == item->last ? result : item->latest;
    if (!streak->failed)
        return;
    if (!item->failure || result->point >= item->failure->point) {
        item->failure = result;
        item->passes_on_retry = streak->passed > 0;
    }
    size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(summary->messages, streak->message)) + 1;
    g_hash_table_insert(summary->messages, (void *)streak->message, GSIZE_TO_POINTER(count));
    if (streak->message && count > summary->commonest) {
        summary->commonest = count;
        item->message = streak->message;
    }
}

static HistoryLevel level_of(const Counts *series, size_t from, size_t to)
{
    Counts counts = { 0 };
    for (size_t i = from; i < to; i++)
        counts = counts_add(counts, series[i]);
    return (HistoryLevel){ counts_rate(counts), counts };
}

static void take_cuts(CaseHistory *item, const GArray *cuts, const Counts *series,
                      const uint32_t *points, size_t count)
{
    item->now = level_of(series, 0, segments_start(cuts, 1, count));
    for (size_t i = 0; i < cuts->len; i++) {
        const SeriesCut *cut = &g_array_index(cuts, SeriesCut, i);
        HistoryLevel after = level_of(series, cut->at, segments_start(cuts, i + 2, count));
        case_add_change(item, cut, points, item->now, after, after.value > item->now.value);
        item->now = after;
    }
}

size_t odd_last_failures(const Counts *series, size_t count, double level)
{
    size_t passing = count, failed = 0;
    while (passing && series[passing - 1].failed)
        passing--;
    for (size_t i = 0; i < passing; i++)
        failed += series[i].failed > 0;
    size_t streak = count - passing;
    return passing && pow((double)failed / (double)passing, (double)streak) <= level ? streak : 0;
}

/* A break that was soon mended is too short to be significant, but it is no flaky case's way. */
static bool failed_in_one_streak(const Counts *series, size_t count)
{
    size_t from = 0, to = count;
    while (from < to && !series[from].failed)
        from++;
    while (from < to && !series[to - 1].failed)
        to--;
    return to - from >= SHORTEST_BREAK && count - to >= SHORTEST_BREAK &&
           !level_of(series, from, to).counts.passed;
}

void history_trace_rates(HistoryAnswer *answer)
{
    size_t count = answer->history->points->len;
    g_autoptr(GPtrArray) mixed = g_ptr_array_new();
    g_autoptr(GHashTable) messages = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < answer->cases->len; i++) {
        CaseHistory *item = answer->cases->pdata[i];
        track_walk(item->track, summarise, &(CaseSummary){ item, messages, 0 });
        g_hash_table_remove_all(messages);
        item->now = (HistoryLevel){ counts_rate(item->total), item->total };
        if (item->total.failed && item->total.passed)
            g_ptr_array_add(mixed, item);
    }
    g_autofree Counts *at = g_new0(Counts, count + 1);
    g_autofree Counts *series = g_new0(Counts, count + 1);
    g_autofree uint32_t *points = g_new0(uint32_t, count + 1);
    RateColumns columns = { .at = at, .points = points, .mixed = mixed };
    g_autoptr(RateCuts) found = rate_cuts_find(&(RateSuite){ mixed->len, count, load, &columns },
                                               answer->options.alpha, answer->options.confidence);
    answer->burstiness = found->burstiness;
    for (size_t i = 0; i < mixed->len; i++) {
        size_t length = load(i, series, &columns);
        CaseHistory *item = mixed->pdata[i];
        const GArray *cuts = found->cuts->pdata[i];
        size_t start = segments_start(cuts, cuts->len, length);
        take_cuts(item, cuts, series, points, length);
        item->broke_once =
            !item->passes_on_retry && failed_in_one_streak(series + start, length - start);
        item->may_have_risen = found->may_have_risen[i];
        item->failing_since =
            odd_last_failures(series + start, length - start, answer->options.alpha / mixed->len);
    }
}
