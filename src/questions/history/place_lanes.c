#include "src/questions/history/place_lanes.h"

#include "stats/fisher.h"

/* More lanes than this are no matrix, and comparing each pair would take long. */
enum { MOST_LANES = 500 };
/* A lane that overlaps another has ended once it has missed so many of its turns. */
enum { TURNS_MISSED = 3 };
/* The chance that two lanes of one platform seem to differ where they overlap. */
static const double DIFFERENCE_P = 0.01;

typedef struct LaneSpan LaneSpan;
struct LaneSpan {
    Lane *lane;
    uint32_t first, last; /* points */
    uint32_t turns;       /* points with results */
    char **words;         /* of its name */
    GHashTable *cases;    /* from a name to its Track */
    LaneSpan *next;
    bool has_previous;
};

typedef struct {
    LaneSpan *old, *new;
    int likeness;
} Succession;

static void span_free(void *data)
{
    LaneSpan *span = data;
    g_strfreev(span->words);
    g_hash_table_unref(span->cases);
    g_free(span);
}

static LaneSpan *span_new(Lane *lane)
{
    LaneSpan span = { lane,
                      LEFT_OUT,
                      0,
                      0,
                      g_strsplit_set(lane->name, "/-_", -1),
                      .cases = g_hash_table_new(NULL, NULL) };
    g_autoptr(GHashTable) points = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < lane->results->len; i++) {
        uint32_t point = lane_result(lane, i)->point;
        if (point == LEFT_OUT)
            continue;
        span.first = MIN(span.first, point);
        span.last = MAX(span.last, point);
        span.turns += g_hash_table_add(points, GUINT_TO_POINTER(point));
    }
    return g_memdup2(&span, sizeof span);
}

/* Each shard has a lane of its own if it has a name, and these have other cases. */
static bool runs_same_cases(const LaneSpan *old, const LaneSpan *new)
{
    size_t shared = 0;
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, old->cases);
    for (void *name; g_hash_table_iter_next(&iter, &name, NULL);)
        shared += g_hash_table_contains(new->cases, name);
    return 2 * shared > MIN(g_hash_table_size(old->cases), g_hash_table_size(new->cases));
}

/* A folder may be kept up for a while beside the one that replaces it. If they overlap for longer
 * than the old one ran alone, or the old one still runs, one of them shows any change by itself. */
static bool takes_over(const LaneSpan *old, const LaneSpan *new)
{
    if (!old->turns || !new->turns || new->first <= old->first || new->last <= old->last)
        return false;
    if (old->last < new->first)
        return true;
    return old->last - new->first < new->first - old->first &&
           (uint64_t)(new->last - old->last) * (old->turns - 1) >=
               (uint64_t)TURNS_MISSED *(old->last - old->first);
}

typedef struct {
    const Track *track;
    uint32_t first, last; /* points */
    Counts counts;
} TrackPart;

static void add_to_part(HistoryResult *result, const Streak *streak, void *context)
{
    TrackPart *part = context;
    if (result->point >= part->first && result->point <= part->last)
        part->counts = counts_add(part->counts, track_counts(part->track, streak));
}

/* Whether some case fails more often in one of them, while both ran. */
static bool differ_in_overlap(const LaneSpan *old, const LaneSpan *new)
{
    double least = 1, tests = 0;
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, old->cases);
    for (void *name, *track;
         new->first <= old->last &&g_hash_table_iter_next(&iter, &name, &track);) {
        TrackPart ours = { track, .first = new->first, .last = old->last }, theirs = ours;
        theirs.track = g_hash_table_lookup(new->cases, name);
        if (!theirs.track || !(ours.track->has_failed || theirs.track->has_failed))
            continue;
        track_walk(ours.track, add_to_part, &ours);
        track_walk(theirs.track, add_to_part, &theirs);
        least = MIN(least, fisher_two_sided(ours.counts, theirs.counts));
        tests += ours.counts.failed || theirs.counts.failed;
    }
    return tests > 0 && least * tests <= DIFFERENCE_P;
}

static int64_t distance_of(const Succession *item)
{
    return ABS((int64_t)item->new->first - item->old->last - 1);
}

static int likeliest_first(const void *a, const void *b)
{
    const Succession *left = a, *right = b;
    int64_t ours = distance_of(left), theirs = distance_of(right);
    return left->likeness != right->likeness ? right->likeness - left->likeness
                                             : (ours > theirs) - (ours < theirs);
}

static GArray *list_successions(const GPtrArray *spans)
{
    GArray *list = g_array_new(false, false, sizeof(Succession));
    for (size_t i = 0; i < spans->len; i++) {
        for (size_t j = 0; j < spans->len; j++) {
            Succession item = { spans->pdata[i], spans->pdata[j], 0 };
            if (item.old->lane->labels != item.new->lane->labels || !takes_over(item.old, item.new))
                continue;
            for (char **word = item.old->words; *word; word++)
                item.likeness += g_strv_contains((const char *const *)item.new->words, *word);
            g_array_append_val(list, item);
        }
    }
    g_array_sort(list, likeliest_first);
    return list;
}

static void gather_cases(const ResultHistory *history, const GPtrArray *spans)
{
    g_autoptr(GHashTable) by_lane = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < spans->len; i++)
        g_hash_table_insert(by_lane, ((LaneSpan *)spans->pdata[i])->lane, spans->pdata[i]);
    for (size_t i = 0; i < history->tracks->len; i++) {
        const Track *track = history->tracks->pdata[i];
        LaneSpan *span = g_hash_table_lookup(by_lane, track->lane);
        if (span && !track->is_step)
            g_hash_table_insert(span->cases, (void *)track->name, (void *)track);
    }
}

static void join_chain(ResultHistory *history, const LaneSpan *span)
{
    for (; span->next; span = span->next) {
        Lane *old = span->lane, *new = span->next->lane;
        history_note(history,
                     "Took '%s' to continue '%s'. If it does not, give --pattern a group "
                     "(?<platform>...).",
                     new->name, old->name);
        history_join_lane(history, old, new);
    }
}

void place_join_lanes(ResultHistory *history)
{
    g_autoptr(GPtrArray) spans = g_ptr_array_new_with_free_func(span_free);
    for (size_t i = 0; history->lanes->len <= MOST_LANES && i < history->lanes->len; i++)
        if (((Lane *)history->lanes->pdata[i])->labels)
            g_ptr_array_add(spans, span_new(history->lanes->pdata[i]));
    g_autoptr(GArray) successions = list_successions(spans);
    if (successions->len)
        gather_cases(history, spans);
    for (size_t i = 0; i < successions->len; i++) {
        Succession item = g_array_index(successions, Succession, i);
        if (!item.old->next && !item.new->has_previous && runs_same_cases(item.old, item.new) &&
            !differ_in_overlap(item.old, item.new)) {
            item.old->next = item.new;
            item.new->has_previous = true;
        }
    }
    for (size_t i = 0; i < spans->len; i++)
        if (!((LaneSpan *)spans->pdata[i])->has_previous)
            join_chain(history, spans->pdata[i]);
}
