#include "src/questions/bisect/driver_earlier.h"

#include "reports/count/judge.h"
#include "reports/file/id_set.h"
#include "reports/file/store.h"
#include "src/base/console.h"
#include "src/base/parse.h"
#include "src/base/text.h"
#include "src/space/local_scripts.h"

#include <sys/stat.h>

typedef struct {
    const Session *session;
    const Map *map;
    Criteria criteria;
    int64_t not_before_ms;
    IdSet *seen; /* merged reports repeat iterations */
    /* Of the report being read. */
    const char *path;
    bool is_recent; /* all of it is from after `not_before_ms` */
    Spans *wanted;  /* iterations that the summaries cannot settle */
    json_t *found;  /* "COMMIT BOARD" to its record */
} EarlierRuns;

static bool same_at(const json_t *a, const json_t *b, const char *key)
{
    const json_t *ours = json_object_get(a, key);
    const json_t *theirs = json_object_get(b, key);
    return ours == theirs || json_equal(ours, theirs);
}

static bool same_pipeline(const json_t *ours, const json_t *theirs)
{
    static const char *const shaping_flags[] = { "skip", "only", "sweep", "srun", "condition" };
    for (size_t i = 0; i < G_N_ELEMENTS(shaping_flags); i++)
        if (!same_at(json_object_get(ours, "options"), json_object_get(theirs, "options"),
                     shaping_flags[i]))
            return false;
    return same_at(ours, theirs, "steps") && same_at(ours, theirs, "targets") &&
           same_at(ours, theirs, "secret_digests") && same_at(ours, theirs, "variant");
}

static bool fits(const Session *session, const json_t *header)
{
    return parse_choice(json_get_text_or(header, "kind", ""), "run|compare|bisect", NULL) >= 0 &&
           same_at(session->header, header, "subdir") &&
           same_pipeline(session->settings, json_object_get(header, "settings"));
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

static void add_runs(EarlierRuns *earlier, const Iteration *like, Reading result, uint64_t runs)
{
    json_t *count =
        json_object_get(record_for(earlier, like), result == READING_PASS ? "passed" : "failed");
    json_integer_set(count, json_integer_value(count) + (json_int_t)runs);
}

/* Decoding is dear, so it is kept for start times and signatures. */
static bool count_batch(const Iteration *like, const Spans *numbers, void *context, GError **error)
{
    EarlierRuns *earlier = context;
    Reading result = READING_LAB_FAULT;
    if (like->dirty || json_get_bool(like->data, "by_hand") ||
        map_find(earlier->map, like->commit) == NO_POINT)
        return true;
    if (json_get_bool(earlier->session->options, "clean") &&
        !json_get_bool(like->data, "clean_build"))
        return true;
    if (!criteria_judge(&(Criteria){ .case_glob = earlier->criteria.case_glob }, like, &result,
                        error))
        return false;
    if (!reading_is_result(result))
        return true;
    if (!earlier->is_recent || (result == READING_FAIL && earlier->criteria.signature)) {
        spans_add_all(earlier->wanted, numbers);
        return true;
    }
    uint64_t runs = id_set_claim(earlier->seen, like, numbers);
    if (runs)
        add_runs(earlier, like, result, runs);
    return true;
}

static bool count_iteration(Iteration *iteration, void *context, GError **error)
{
    EarlierRuns *earlier = context;
    Reading result = READING_LAB_FAULT;
    if (iteration->start_ms < earlier->not_before_ms || !id_set_claim_one(earlier->seen, iteration))
        return true;
    if (!criteria_judge(&earlier->criteria, iteration, &result, error))
        return false;
    if (reading_is_result(result))
        add_runs(earlier, iteration, result, 1);
    return true;
}

static bool stop_at_first(Iteration *iteration, void *start_ms, GError **error G_GNUC_UNUSED)
{
    *(int64_t *)start_ms = iteration->start_ms;
    return false;
}

static bool stop_at_other_origin(const Iteration *like, const Spans *numbers G_GNUC_UNUSED,
                                 void *context, GError **error G_GNUC_UNUSED)
{
    const char **origin = context;
    *origin = *origin ? *origin : like->origin;
    return *origin == like->origin;
}

/* The first iteration tells, unless the report joins several runs, which may be in any order. */
static bool is_recent(const EarlierRuns *earlier, const Report *report)
{
    const char *origin = NULL;
    int64_t start_ms = 0;
    if (earlier->not_before_ms && report_each_batch(report, stop_at_other_origin, &origin, NULL))
        report_replay(report, &(Replay){ .iteration = stop_at_first, .context = &start_ms }, NULL);
    return start_ms >= earlier->not_before_ms;
}

static bool add_report(EarlierRuns *earlier, const char *path, json_t *records, GError **error)
{
    g_autoptr(Report) report = report_open(path, error);
    if (!report || !same_pipeline(earlier->session->settings, report->settings))
        return report != NULL;
    g_autoptr(Spans) wanted = spans_new();
    g_autoptr(json_t) found = json_object();
    earlier->path = path;
    earlier->is_recent = is_recent(earlier, report);
    earlier->wanted = wanted;
    earlier->found = found;
    if (!report_each_batch(report, count_batch, earlier, error))
        return false;
    spans_sort(wanted);
    Replay replay = {
        .with_logs = true, .only = wanted, .iteration = count_iteration, .context = earlier
    };
    if (wanted->len && !report_replay(report, &replay, error))
        return false;
    id_set_settle(earlier->seen);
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
    g_autoptr(IdSet) seen = id_set_new();
    g_autofree char *own_path = g_canonicalize_filename(session->path, NULL);
    EarlierRuns earlier = { .session = session,
                            .map = map,
                            .criteria = { .case_glob = json_get_text(session->options, "case"),
                                          .signature = signature },
                            .not_before_ms =
                                local_scripts_changed_at(session->location, session->pipeline),
                            .seen = seen };
    for (size_t i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        struct stat status;
        /* The last written come first, so the rest are too old as well. */
        if (stat(path, &status) == 0 && (status.st_mtime + 1) * 1000 < earlier.not_before_ms)
            break;
        g_autoptr(json_t) header = report_read_header(path, NULL);
        g_autoptr(GError) cause = NULL;
        if (fits(session, header) && !g_str_equal(path, own_path) &&
            !add_report(&earlier, path, records, &cause))
            console_notice("not using earlier runs: %s", cause->message);
    }
    return true;
}
