#include "src/questions/bisect/driver_earlier.h"

#include "reports/count/judge.h"
#include "reports/file/store.h"
#include "src/base/console.h"
#include "src/base/parse.h"
#include "src/base/text.h"
#include "src/space/local_scripts.h"

typedef struct {
    const Session *session;
    const Map *map;
    Criteria criteria;
    int64_t not_before_ms;
    GHashTable *seen; /* iteration ids: merged reports repeat them */
    /* Of the report being read. */
    const char *path;
    Spans *wanted;
    json_t *found; /* "COMMIT BOARD" to its record */
} EarlierRuns;

static bool same_at(const json_t *a, const json_t *b, const char *key)
{
    const json_t *ours = json_object_get(a, key);
    const json_t *theirs = json_object_get(b, key);
    return ours == theirs || json_equal(ours, theirs);
}

static bool same_pipeline(const json_t *ours, const json_t *theirs)
{
    static const char *const shaping_flags[] = { "skip", "only", "sweep", "srun" };
    for (size_t i = 0; i < G_N_ELEMENTS(shaping_flags); i++)
        if (!same_at(json_object_get(ours, "options"), json_object_get(theirs, "options"),
                     shaping_flags[i]))
            return false;
    return same_at(ours, theirs, "steps") && same_at(ours, theirs, "targets") &&
           same_at(ours, theirs, "secret_digests");
}

static bool fits(const Session *session, const json_t *header)
{
    return parse_choice(json_get_text_or(header, "kind", ""), "run|compare|bisect", NULL) >= 0 &&
           same_at(session->header, header, "subdir") &&
           same_pipeline(session->settings, json_object_get(header, "settings"));
}

static bool want_batch(const Iteration *like, const Spans *numbers, void *context,
                       GError **error G_GNUC_UNUSED)
{
    EarlierRuns *earlier = context;
    if (!like->dirty && !json_get_bool(like->data, "by_hand") &&
        map_find(earlier->map, like->commit) != NO_POINT)
        spans_add_all(earlier->wanted, numbers);
    return true;
}

static json_t *record_for(EarlierRuns *earlier, const Iteration *iteration)
{
    g_autofree char *key = g_strjoin(" ", iteration->commit, iteration->target, NULL);
    if (!json_object_get(earlier->found, key))
        json_object_set_new(earlier->found, key,
                            json_pack("{sssossss?sisi}", "type", "earlier", "report",
                                      json_text(earlier->path), "commit", iteration->commit,
                                      "target", iteration->target, "passed", 0, "failed", 0));
    return json_object_get(earlier->found, key);
}

static bool count_iteration(Iteration *iteration, void *context, GError **error)
{
    EarlierRuns *earlier = context;
    Reading result = READING_LAB_FAULT;
    if (iteration->start_ms < earlier->not_before_ms ||
        !g_hash_table_add(earlier->seen, iteration_id(iteration)))
        return true;
    if (!criteria_judge(&earlier->criteria, iteration, &result, error))
        return false;
    if (result != READING_PASS && result != READING_FAIL)
        return true;
    json_t *record = record_for(earlier, iteration);
    json_t *count = json_object_get(record, result == READING_PASS ? "passed" : "failed");
    json_integer_set(count, json_integer_value(count) + 1);
    if (result == READING_PASS || json_object_get(record, "log"))
        return true;
    g_auto(LogExcerpt) log = { 0 };
    return log_excerpt_of_result(&log, iteration, &earlier->criteria, result, error) &&
           !json_object_set_new(record, "log", log_excerpt_to_json(&log));
}

static bool add_report(EarlierRuns *earlier, const char *path, json_t *records, GError **error)
{
    g_autoptr(Report) report = report_open(path, error);
    if (!report || !same_pipeline(earlier->session->settings, report->settings))
        return report != NULL;
    g_autoptr(Spans) wanted = spans_new();
    g_autoptr(json_t) found = json_object();
    earlier->path = path;
    earlier->wanted = wanted;
    earlier->found = found;
    if (!report_each_batch(report, want_batch, earlier, error))
        return false;
    spans_sort(wanted);
    Replay replay = {
        .with_logs = true, .only = wanted, .iteration = count_iteration, .context = earlier
    };
    if (wanted->len && !report_replay(report, &replay, error))
        return false;
    const char *key;
    json_t *record;
    json_object_foreach (found, key, record)
        json_array_append(records, record);
    return true;
}

bool bisect_add_earlier(const Session *session, const Map *map, json_t *records, GError **error)
{
    g_autoptr(GPtrArray) paths = store_list(session->location->store, NULL);
    if (!paths->len)
        return true;
    const char *match = json_get_text(session->options, "match");
    g_autoptr(GRegex) signature = match ? regex_compile(match, error) : NULL;
    if (match && !signature)
        return false;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *own_path = g_canonicalize_filename(session->path, NULL);
    EarlierRuns earlier = { .session = session,
                            .map = map,
                            .criteria = { json_get_text(session->options, "case"), signature },
                            .not_before_ms =
                                local_scripts_changed_at(session->location, session->pipeline),
                            .seen = seen };
    for (size_t i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        g_autoptr(json_t) header = report_read_header(path, NULL);
        g_autoptr(GError) cause = NULL;
        if (fits(session, header) && !g_str_equal(path, own_path) &&
            !add_report(&earlier, path, records, &cause))
            console_notice("not using earlier runs: %s", cause->message);
    }
    return true;
}
