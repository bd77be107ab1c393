#include "reports/count/failure_groups.h"

#include "src/model/message.h"
#include "stats/cluster.h"

enum { CASES_NAMED = 20, GROUPS_SEARCHED = 10, MOST_FAILURES_SEARCHED = 1000000 };
static const double CLUSTER_ALPHA = 0.05;

static void group_free(void *data)
{
    FailureGroup *group = data;
    g_free(group->message);
    g_free(group->example);
    g_array_unref(group->numbers);
    g_hash_table_unref(group->cases);
    g_ptr_array_unref(group->first_cases);
    g_free(group);
}

static void cluster_free(void *data)
{
    FailureCluster *cluster = data;
    g_free(cluster->first_started);
    g_free(cluster->last_started);
    g_free(cluster);
}

FailureGroups *failure_groups_new(void)
{
    FailureGroups *groups = g_new(FailureGroups, 1);
    *groups = (FailureGroups){ g_ptr_array_new_with_free_func(group_free),
                               g_ptr_array_new_with_free_func(cluster_free),
                               g_hash_table_new(g_str_hash, g_str_equal) };
    return groups;
}

void failure_groups_free(FailureGroups *groups)
{
    g_hash_table_unref(groups->by_message);
    g_ptr_array_unref(groups->list);
    g_ptr_array_unref(groups->clusters);
    g_free(groups);
}

void failure_groups_add(FailureGroups *groups, const char *case_name, const char *message,
                        uint64_t count, const Spans *numbers)
{
    g_autofree char *masked = message_mask(message ? message : "");
    FailureGroup *group = g_hash_table_lookup(groups->by_message, masked);
    if (!group) {
        group = g_new(FailureGroup, 1);
        *group = (FailureGroup){ g_steal_pointer(&masked),     g_strdup(message), 0, spans_new(),
                                 g_hash_table_new(NULL, NULL), g_ptr_array_new() };
        g_ptr_array_add(groups->list, group);
        g_hash_table_insert(groups->by_message, group->message, group);
    }
    group->count += count * spans_count(numbers);
    spans_add_all(group->numbers, numbers);
    if (g_hash_table_add(group->cases, (void *)case_name) &&
        g_hash_table_size(group->cases) <= CASES_NAMED)
        g_ptr_array_add(group->first_cases, (void *)case_name);
}

static int largest_first(const void *a, const void *b)
{
    const FailureGroup *left = *(FailureGroup *const *)a, *right = *(FailureGroup *const *)b;
    return (left->count < right->count) - (left->count > right->count);
}

/* `failed` must lie within `judged`. Fills in each one's number, and its place among `judged`. */
static void list_places(const Spans *judged, const Spans *failed, uint64_t *numbers,
                        uint64_t *places)
{
    uint64_t before = 0;
    for (size_t i = 0, j = 0; i < failed->len; i++)
        for (uint64_t number = spans_at(failed, i).first; number <= spans_at(failed, i).last;
             number++) {
            for (; spans_at(judged, j).last < number; j++)
                before += spans_at(judged, j).last - spans_at(judged, j).first + 1;
            *numbers++ = number;
            *places++ = before + number - spans_at(judged, j).first;
        }
}

/* NULL unless the failures bunch up more than chance explains, in any of `searches` tries. */
static FailureCluster *find_cluster(const Spans *judged, const Spans *numbers_failed,
                                    size_t searches)
{
    g_autoptr(Spans) failed = spans_within(numbers_failed, judged);
    uint64_t failures = spans_count(failed), runs = spans_count(judged);
    if (failures < 2 || failures > MOST_FAILURES_SEARCHED)
        return NULL;
    g_autofree uint64_t *numbers = g_new0(uint64_t, failures);
    g_autofree uint64_t *places = g_new0(uint64_t, failures);
    list_places(judged, failed, numbers, places);
    Cluster cluster = cluster_find(places, failures, runs);
    if (cluster.p * (double)searches > CLUSTER_ALPHA)
        return NULL;
    uint64_t inside = cluster.last - cluster.first + 1;
    uint64_t width = places[cluster.last] - places[cluster.first] + 1;
    FailureCluster found = { .numbers = { numbers[cluster.first], numbers[cluster.last] },
                             .inside = { inside, width - inside },
                             .p = cluster.p * (double)searches };
    found.elsewhere = counts_minus((Counts){ failures, runs - failures }, found.inside);
    return g_memdup2(&found, sizeof found);
}

static bool overlaps_any(Span numbers, const GPtrArray *clusters)
{
    for (size_t i = 0; i < clusters->len; i++) {
        Span other = ((const FailureCluster *)clusters->pdata[i])->numbers;
        if (numbers.first <= other.last && other.first <= numbers.last)
            return true;
    }
    return false;
}

/* A burst of one message can hide among steady failures of another. */
static void find_clusters(FailureGroups *groups, const Tally *tally)
{
    g_autoptr(Spans) judged = spans_new();
    spans_add_all(judged, tally->by_verdict[VERDICT_GOOD]);
    spans_add_all(judged, tally->by_verdict[VERDICT_BAD]);
    spans_sort(judged);
    size_t searches = 1 + (groups->list->len > 1 ? MIN(groups->list->len, GROUPS_SEARCHED) : 0);
    for (size_t i = 0; i < searches; i++) {
        const FailureGroup *group = i ? groups->list->pdata[i - 1] : NULL;
        g_autofree FailureCluster *cluster =
            find_cluster(judged, group ? group->numbers : tally->by_verdict[VERDICT_BAD], searches);
        if (!cluster || overlaps_any(cluster->numbers, groups->clusters))
            continue;
        cluster->message = group ? group->message : NULL;
        g_ptr_array_add(groups->clusters, g_steal_pointer(&cluster));
    }
}

static char *start_time(const Iteration *iteration)
{
    int64_t seconds = iteration->start_ms / 1000;
    g_autoptr(GDateTime) time =
        seconds > 0 && seconds < G_MAXUINT32 ? g_date_time_new_from_unix_local(seconds) : NULL;
    return time ? g_date_time_format_iso8601(time) : NULL;
}

static bool note_times(Iteration *iteration, void *context, G_GNUC_UNUSED GError **error)
{
    const GPtrArray *clusters = context;
    for (size_t i = 0; i < clusters->len; i++) {
        FailureCluster *cluster = clusters->pdata[i];
        if (cluster->numbers.first == iteration->number && !cluster->first_started)
            cluster->first_started = start_time(iteration);
        if (cluster->numbers.last == iteration->number && !cluster->last_started)
            cluster->last_started = start_time(iteration);
    }
    return true;
}

bool failure_groups_finish(FailureGroups *groups, const Report *report, const Tally *tally,
                           GError **error)
{
    g_ptr_array_sort(groups->list, largest_first);
    for (size_t i = 0; i < groups->list->len; i++)
        spans_sort(((FailureGroup *)groups->list->pdata[i])->numbers);
    find_clusters(groups, tally);
    g_autoptr(Spans) ends = spans_new();
    for (size_t i = 0; i < groups->clusters->len; i++) {
        Span numbers = ((const FailureCluster *)groups->clusters->pdata[i])->numbers;
        spans_add(ends, numbers.first, numbers.first);
        spans_add(ends, numbers.last, numbers.last);
    }
    spans_sort(ends);
    Replay replay = { .only = ends, .iteration = note_times, .context = groups->clusters };
    return !ends->len || report_replay(report, &replay, error);
}
