#include "reports/count/failure_groups.h"

#include "src/model/message.h"
#include "stats/cluster.h"

enum { CASES_NAMED = 20, GROUPS_SEARCHED = 10, MOST_FAILURES_SEARCHED = 1000000 };
static const double CLUSTER_ALPHA = 0.05;

typedef struct {
    char *message, *example;
    uint64_t count;
    Spans *numbers;
    GHashTable *cases;
    json_t *first_cases;
} FailureGroup;

struct FailureGroups {
    GPtrArray *list;
    GHashTable *by_message;
};

static void group_free(void *data)
{
    FailureGroup *group = data;
    g_free(group->message);
    g_free(group->example);
    g_array_unref(group->numbers);
    g_hash_table_unref(group->cases);
    json_decref(group->first_cases);
    g_free(group);
}

FailureGroups *failure_groups_new(void)
{
    FailureGroups *groups = g_new(FailureGroups, 1);
    *groups = (FailureGroups){ g_ptr_array_new_with_free_func(group_free),
                               g_hash_table_new(g_str_hash, g_str_equal) };
    return groups;
}

void failure_groups_free(FailureGroups *groups)
{
    g_hash_table_unref(groups->by_message);
    g_ptr_array_unref(groups->list);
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
                                 g_hash_table_new(NULL, NULL), json_array() };
        g_ptr_array_add(groups->list, group);
        g_hash_table_insert(groups->by_message, group->message, group);
    }
    group->count += count * spans_count(numbers);
    spans_add_all(group->numbers, numbers);
    if (g_hash_table_add(group->cases, (void *)case_name) &&
        g_hash_table_size(group->cases) <= CASES_NAMED)
        json_array_append_new(group->first_cases, json_text(case_name));
}

static int largest_first(const void *a, const void *b)
{
    const FailureGroup *left = *(FailureGroup *const *)a, *right = *(FailureGroup *const *)b;
    return (left->count < right->count) - (left->count > right->count);
}

static json_t *group_answer(const FailureGroup *group)
{
    g_autofree char *iterations = spans_format(group->numbers, SIZE_MAX);
    return json_pack("{sososIsssIsO}", "message", json_text(group->message), "example",
                     json_text(group->example), "count", (json_int_t)group->count, "iterations",
                     iterations, "case_count", (json_int_t)g_hash_table_size(group->cases), "cases",
                     group->first_cases);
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
static json_t *find_cluster(const Spans *judged, const Spans *numbers_failed, size_t searches)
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
    return json_pack("{sIsIsIsIsIsIsf}", "first", (json_int_t)numbers[cluster.first], "last",
                     (json_int_t)numbers[cluster.last], "failed", (json_int_t)inside, "runs",
                     (json_int_t)width, "failed_elsewhere", (json_int_t)(failures - inside),
                     "runs_elsewhere", (json_int_t)(runs - width), "p",
                     cluster.p * (double)searches);
}

static bool overlaps_any(const json_t *cluster, const json_t *clusters)
{
    for (size_t i = 0; i < json_array_size(clusters); i++) {
        const json_t *other = json_array_get(clusters, i);
        if (json_get_int(cluster, "first") <= json_get_int(other, "last") &&
            json_get_int(other, "first") <= json_get_int(cluster, "last"))
            return true;
    }
    return false;
}

/* A burst of one message can hide among steady failures of another. */
static json_t *find_clusters(const FailureGroups *groups, const Tally *tally)
{
    g_autoptr(Spans) judged = spans_new();
    spans_add_all(judged, tally->by_verdict[VERDICT_GOOD]);
    spans_add_all(judged, tally->by_verdict[VERDICT_BAD]);
    spans_sort(judged);
    size_t searches = 1 + (groups->list->len > 1 ? MIN(groups->list->len, GROUPS_SEARCHED) : 0);
    json_t *clusters = json_array();
    for (size_t i = 0; i < searches; i++) {
        const FailureGroup *group = i ? groups->list->pdata[i - 1] : NULL;
        g_autoptr(json_t) cluster =
            find_cluster(judged, group ? group->numbers : tally->by_verdict[VERDICT_BAD], searches);
        if (!cluster || overlaps_any(cluster, clusters))
            continue;
        json_object_set_new(cluster, "message", json_text(group ? group->message : NULL));
        json_array_append(clusters, cluster);
    }
    return clusters;
}

static void set_time(json_t *cluster, const char *key, int64_t seconds)
{
    g_autoptr(GDateTime) time =
        seconds > 0 && seconds < G_MAXUINT32 ? g_date_time_new_from_unix_local(seconds) : NULL;
    g_autofree char *text = time ? g_date_time_format_iso8601(time) : NULL;
    json_object_set_new(cluster, key, json_text(text));
}

static bool note_times(Iteration *iteration, void *clusters, G_GNUC_UNUSED GError **error)
{
    size_t i;
    json_t *cluster;
    json_array_foreach (clusters, i, cluster) {
        if ((uint64_t)json_get_int(cluster, "first") == iteration->number)
            set_time(cluster, "first_started", iteration->start_ms / 1000);
        if ((uint64_t)json_get_int(cluster, "last") == iteration->number)
            set_time(cluster, "last_started", iteration->start_ms / 1000);
    }
    return true;
}

static bool add_times(json_t *clusters, const Report *report, GError **error)
{
    g_autoptr(Spans) ends = spans_new();
    for (size_t i = 0; i < 2 * json_array_size(clusters); i++) {
        uint64_t number = json_get_int(json_array_get(clusters, i / 2), i % 2 ? "last" : "first");
        spans_add(ends, number, number);
    }
    spans_sort(ends);
    return !ends->len ||
           report_replay(report,
                         &(Replay){ .only = ends, .iteration = note_times, .context = clusters },
                         error);
}

bool failure_groups_answer(FailureGroups *groups, const Report *report, const Tally *tally,
                           json_t *answer, GError **error)
{
    json_t *listed = json_array();
    g_ptr_array_sort(groups->list, largest_first);
    for (size_t i = 0; i < groups->list->len; i++) {
        FailureGroup *group = groups->list->pdata[i];
        spans_sort(group->numbers);
        json_array_append_new(listed, group_answer(group));
    }
    json_object_set_new(answer, "failure_groups", listed);
    json_object_set_new(answer, "clusters", find_clusters(groups, tally));
    return add_times(json_object_get(answer, "clusters"), report, error);
}
