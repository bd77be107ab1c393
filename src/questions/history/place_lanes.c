#include "src/questions/history/place_lanes.h"

/* More lanes than this are no matrix, and comparing each pair would take long. */
enum { MOST_LANES = 500 };

typedef struct LaneSpan LaneSpan;
struct LaneSpan {
    Lane *lane;
    uint32_t first, last; /* points */
    char **words;         /* of its name */
    GHashTable *cases;    /* set of names */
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
    LaneSpan span = { lane, LEFT_OUT, 0, g_strsplit_set(lane->name, "/-_", -1),
                      .cases = g_hash_table_new(NULL, NULL) };
    for (size_t i = 0; i < lane->results->len; i++) {
        uint32_t point = lane_result(lane, i)->point;
        span.first = MIN(span.first, point);
        span.last = point == LEFT_OUT ? span.last : MAX(span.last, point);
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

static int likeliest_first(const void *a, const void *b)
{
    const Succession *left = a, *right = b;
    uint32_t ours = left->new->first - left->old->last;
    uint32_t theirs = right->new->first - right->old->last;
    return left->likeness != right->likeness ? right->likeness - left->likeness
                                             : (ours > theirs) - (ours < theirs);
}

static GArray *list_successions(const GPtrArray *spans)
{
    GArray *list = g_array_new(false, false, sizeof(Succession));
    for (size_t i = 0; i < spans->len; i++) {
        for (size_t j = 0; j < spans->len; j++) {
            Succession item = { spans->pdata[i], spans->pdata[j], 0 };
            if (item.old->lane->labels != item.new->lane->labels || item.old->first == LEFT_OUT ||
                item.new->first == LEFT_OUT || item.old->last >= item.new->first)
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
            g_hash_table_add(span->cases, (void *)track->name);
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
        if (!item.old->next && !item.new->has_previous && runs_same_cases(item.old, item.new)) {
            item.old->next = item.new;
            item.new->has_previous = true;
        }
    }
    for (size_t i = 0; i < spans->len; i++)
        if (!((LaneSpan *)spans->pdata[i])->has_previous)
            join_chain(history, spans->pdata[i]);
}
