#include "src/questions/history/place.h"

#include "reports/render/figure.h"
#include "src/base/error.h"

#define PATTERN_ADVICE                                                                             \
    "say where it is in the path, as in --pattern 'build-(?<number>\\d+)' or --pattern "           \
    "'(?<commit>[^/]+)/junit'"

typedef struct {
    ResultHistory *history;
    const PlaceRequest *request;
    const Lineage *lineage;
    GPtrArray *results; /* those still to be placed */
} Placing;

static const KnownCommit *commit_of(const Placing *placing, const HistoryResult *result)
{
    return lineage_find(placing->lineage, result->commit);
}

static void gather(Placing *placing)
{
    const PlaceRequest *request = placing->request;
    for (size_t i = 0; i < placing->history->lanes->len; i++) {
        const Lane *lane = placing->history->lanes->pdata[i];
        for (size_t j = 0; j < lane->results->len; j++) {
            HistoryResult *result = lane_result(lane, j);
            const KnownCommit *commit = commit_of(placing, result);
            result->point = LEFT_OUT;
            if (!result->time_ms && commit)
                result->time_ms = commit->time_ms;
            if (!result->time_ms || (result->time_ms >= request->since_ms &&
                                     (!request->until_ms || result->time_ms < request->until_ms)))
                g_ptr_array_add(placing->results, result);
        }
    }
}

static void put_at(ResultHistory *history, HistoryResult *result, size_t index)
{
    HistoryPoint *point = &g_array_index(history->points, HistoryPoint, index);
    result->point = index;
    if (!point->path || result->time_ms < point->time_ms) {
        point->path = result->path;
        point->time_ms = result->time_ms;
    }
}

static void doubt(ResultHistory *history, const char *why, const HistoryResult *result)
{
    if (!history->doubt)
        history->doubt = g_strdup_printf("%s %s", result->path, why);
}

/* A result with no place may be the latest, and then all is not known to be well. */
static void note_unplaced(const Placing *placing, const char *lack)
{
    ResultHistory *history = placing->history;
    const HistoryResult *latest = NULL;
    size_t count = 0;
    int64_t placed_ms = 0;
    for (size_t i = 0; i < placing->results->len; i++) {
        const HistoryResult *result = placing->results->pdata[i];
        if (result->point != LEFT_OUT) {
            placed_ms = MAX(placed_ms, result->time_ms);
        } else if (history->order != ORDER_GIT || !commit_of(placing, result)) {
            count++;
            if (!latest || !result->time_ms ||
                (latest->time_ms && result->time_ms > latest->time_ms))
                latest = result;
        }
    }
    if (!latest)
        return;
    history_note(history, "Left out %s with %s, such as %s.", counted(count, "result").text, lack,
                 latest->path);
    if (!placing->request->range && (!latest->time_ms || latest->time_ms > placed_ms))
        doubt(history, "has no place, and may be the latest result", latest);
}

static bool place_by_git(Placing *placing, GError **error)
{
    ResultHistory *history = placing->history;
    g_autoptr(GHashTable) commits = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) beyond = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < placing->results->len; i++)
        g_hash_table_add(commits, (void *)commit_of(placing, placing->results->pdata[i]));
    g_hash_table_remove(commits, NULL);
    g_autoptr(GPtrArray) line = lineage_line(commits, placing->request->range, beyond, error);
    if (!line)
        return false;
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < line->len; i++) {
        const KnownCommit *commit = line->pdata[i];
        HistoryPoint point = { .commit = commit->id, .subject = case_name_intern(commit->subject) };
        g_array_append_val(history->points, point);
        g_hash_table_insert(places, (void *)commit, GSIZE_TO_POINTER(i + 1));
    }
    size_t elsewhere = 0, later = 0;
    for (size_t i = 0; i < placing->results->len; i++) {
        HistoryResult *result = placing->results->pdata[i];
        const KnownCommit *commit = commit_of(placing, result);
        size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(places, commit));
        if (place)
            put_at(history, result, place - 1);
        elsewhere += commit && !place;
        later += g_hash_table_contains(beyond, commit);
    }
    if (elsewhere && placing->request->range)
        history_note(history, "Left out %s outside %s.", counted(elsewhere, "result").text,
                     placing->request->range);
    else if (elsewhere)
        history_note(history,
                     "Left out %s of other branches, %zu of them ahead of this one. Name a branch "
                     "to follow it, or use --by-time for one that is rebased.",
                     counted(elsewhere, "result").text, later);
    if (!placing->request->range && !history->doubt &&
        (later || 2 * elsewhere > placing->results->len))
        history->doubt = g_strdup(later ? "there are results ahead of this branch"
                                        : "most results are of other branches");
    note_unplaced(placing, "no commit that this repository has");
    return true;
}

static int64_t key_of(const HistoryResult *result, HistoryOrder order)
{
    return order == ORDER_NUMBER ? result->number : result->time_ms;
}

static int by_key(const void *a, const void *b, void *order)
{
    int64_t left = key_of(*(HistoryResult *const *)a, *(HistoryOrder *)order);
    int64_t right = key_of(*(HistoryResult *const *)b, *(HistoryOrder *)order);
    return (left > right) - (left < right);
}

static bool is_same_run(const HistoryResult *a, const HistoryResult *b, HistoryOrder order)
{
    if (order == ORDER_NUMBER)
        return a->number == b->number;
    if (a->commit || b->commit)
        return a->commit == b->commit;
    return a->night || b->night ? a->night == b->night : a->time_ms == b->time_ms;
}

static void place_by_key(Placing *placing)
{
    ResultHistory *history = placing->history;
    g_ptr_array_sort_with_data(placing->results, by_key, &history->order);
    const HistoryResult *last = NULL;
    for (size_t i = 0; i < placing->results->len; i++) {
        HistoryResult *result = placing->results->pdata[i];
        const KnownCommit *commit = commit_of(placing, result);
        if (!key_of(result, history->order))
            continue;
        if (!last || !is_same_run(last, result, history->order)) {
            HistoryPoint point = { .commit = commit ? commit->id : result->commit,
                                   .subject = commit ? case_name_intern(commit->subject) : NULL };
            g_array_append_val(history->points, point);
        }
        put_at(history, result, history->points->len - 1);
        last = result;
    }
    note_unplaced(placing, history->order == ORDER_TIME ? "no time" : "no number");
}

/* The best way that places most results. */
static bool choose_order(const Placing *placing, GError **error)
{
    const PlaceRequest *request = placing->request;
    size_t known = 0, timed = 0, numbered = 0, all = placing->results->len;
    const HistoryResult *untimed = NULL;
    for (size_t i = 0; i < all; i++) {
        const HistoryResult *result = placing->results->pdata[i];
        known += commit_of(placing, result) != NULL;
        timed += result->time_ms != 0;
        numbered += result->number != 0;
        untimed = untimed || result->time_ms ? untimed : result;
    }
    if (untimed && (request->since_ms || request->until_ms))
        return fail(error, "--since and --until need times, and %s tells none", untimed->path);
    if (request->range && !known)
        return fail(error, "%s needs results of commits that this repository has", request->range);
    if (request->range || (!numbered && !request->by_time && 2 * known >= all))
        placing->history->order = ORDER_GIT;
    else if (numbered && !request->by_time)
        placing->history->order = ORDER_NUMBER;
    else if (!untimed || 2 * timed >= all)
        placing->history->order = ORDER_TIME;
    else
        return fail(error,
                    "cannot tell where %s belongs in history: it names no commit of this "
                    "repository, and no time; " PATTERN_ADVICE,
                    untimed->path);
    return true;
}

/* A stale result of the lane at that point, unless it has a fresh one there too. */
static const HistoryResult *only_stale_at(const Lane *lane, uint32_t point)
{
    const HistoryResult *stale = NULL;
    for (size_t i = 0; i < lane->results->len; i++) {
        const HistoryResult *result = lane_result(lane, i);
        if (result->point == point && !result->is_stale)
            return NULL;
        if (result->point == point)
            stale = result;
    }
    return stale;
}

/* The lanes that run a case that another runs too: platforms, and not the modules of one build. */
static GHashTable *find_platforms(const ResultHistory *history)
{
    GHashTable *platforms = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) first_lanes = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < history->tracks->len; i++) {
        const Track *track = history->tracks->pdata[i];
        Lane *first = track->is_step ? track->lane : g_hash_table_lookup(first_lanes, track->name);
        if (!first) {
            g_hash_table_insert(first_lanes, (void *)track->name, track->lane);
        } else if (first != track->lane) {
            g_hash_table_add(platforms, first);
            g_hash_table_add(platforms, track->lane);
        }
    }
    return platforms;
}

static const HistoryResult *stale_platform_at(const ResultHistory *history, uint32_t point)
{
    g_autoptr(GHashTable) platforms = find_platforms(history);
    const HistoryResult *stale = NULL;
    for (size_t i = 0; !stale && i < history->lanes->len; i++)
        if (g_hash_table_contains(platforms, history->lanes->pdata[i]))
            stale = only_stale_at(history->lanes->pdata[i], point);
    return stale;
}

/* A job that dies early may file the results of the one before. A build tool that skips unchanged
 * modules does so too, but then some results of that platform are fresh. */
static void note_stale(const Placing *placing)
{
    ResultHistory *history = placing->history;
    const HistoryResult *latest = NULL;
    size_t count = 0, fresh_points = 0;
    for (size_t i = 0; i < placing->results->len; i++) {
        const HistoryResult *result = placing->results->pdata[i];
        if (result->point == LEFT_OUT)
            continue;
        count += result->is_stale;
        if (!result->is_stale)
            fresh_points = MAX(fresh_points, result->point + 1);
        else if (!latest || result->point > latest->point)
            latest = result;
    }
    if (!latest)
        return;
    history_note(history, "Left out %s copied from an earlier run, such as %s.",
                 counted(count, "result").text, latest->path);
    if (latest->point + 1 == fresh_points)
        latest = stale_platform_at(history, latest->point);
    if (latest && latest->point + 1 >= fresh_points)
        doubt(history, "is stale: it is a copy of an earlier run's file", latest);
}

bool place_results(ResultHistory *history, const PlaceRequest *request, const Lineage *lineage,
                   GError **error)
{
    g_autoptr(GPtrArray) results = g_ptr_array_new();
    Placing placing = { history, request, lineage, results };
    gather(&placing);
    if (!results->len)
        return true;
    if (!choose_order(&placing, error))
        return false;
    if (history->order != ORDER_GIT)
        place_by_key(&placing);
    else if (!place_by_git(&placing, error))
        return false;
    note_stale(&placing);
    return true;
}
