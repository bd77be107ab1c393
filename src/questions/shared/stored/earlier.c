#include "src/questions/shared/stored/earlier.h"

#include "reports/count/judge.h"
#include "reports/file/id_set.h"
#include "reports/file/store.h"
#include "reports/render/figure.h"
#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/parse.h"
#include "src/base/text.h"
#include "src/base/walk.h"
#include "src/model/lapse.h"
#include "src/model/metric.h"
#include "src/questions/shared/stored/earlier_files.h"
#include "src/space/local_scripts.h"

#include <sys/stat.h>

#define SCRIPT_EDITED "a script that the steps name was edited since"
#define MATCH_MASKED "a masked secret may hide a failure that --match or --case would count"

/* So many reports that do not fit are opened, to count what they hold. */
enum { MISFITS_COUNTED = 50 };
/* Of one report, commit and board. */
enum { VALUES_KEPT = 100 };

const Option earlier_flags[] = {
    { "earlier", OPTION_TEXT, "PATH",
      "also start from these reports or result files; PATH may hold * and **/",
      .traits = FLAG_REPEATED },
    { "no-reuse", OPTION_SWITCH, .help = "ignore earlier runs of this pipeline in the store",
      .traits = FLAG_KEPT },
    { 0 },
};

static bool refuse_beside_earlier(const json_t *given, const char *const *flags, GError **error)
{
    for (; json_object_get(given, "earlier") && *flags; flags++)
        if (json_object_get(given, *flags))
            return fail(error, "--earlier does not go with --%s, which reads no earlier runs",
                        *flags);
    return true;
}

bool earlier_check_flags(const json_t *given, const char *const *others, GError **error)
{
    return refuse_beside_earlier(given, (const char *[]){ "no-reuse", "resume", NULL }, error) &&
           refuse_beside_earlier(given, others, error);
}

typedef struct {
    const Session *session;
    const Map *map;
    Criteria criteria;
    const char *metric; /* or NULL */
    int64_t not_before_ms;
    IdSet *seen;      /* merged reports repeat iterations */
    json_t *left_out; /* from a reason to a number of runs */
    /* Of the report being read. */
    const char *misfit; /* why none of it counts; or NULL */
    const char *path;
    bool is_recent;   /* all of it is from after `not_before_ms` */
    bool hides_match; /* without those failures, its passes would mislead */
    Spans *wanted;    /* iterations that the summaries cannot settle */
    json_t *found;    /* "COMMIT BOARD" to its record */
} EarlierRuns;

static bool same_at(const json_t *a, const json_t *b, const char *key)
{
    const json_t *ours = json_object_get(a, key);
    const json_t *theirs = json_object_get(b, key);
    return ours == theirs || json_equal(ours, theirs);
}

/* The first option in which two lists of steps differ. */
static char *step_difference(const json_t *ours, const json_t *theirs)
{
    for (size_t i = 0;
         json_array_size(ours) == json_array_size(theirs) && i < json_array_size(ours); i++) {
        const json_t *step = json_array_get(ours, i), *other = json_array_get(theirs, i);
        g_autoptr(json_t) both = json_copy((json_t *)step);
        json_object_update(both, (json_t *)other);
        const char *key;
        json_t *value;
        json_object_foreach (both, key, value)
            if (!same_at(step, other, key))
                return g_strdup_printf("step %s had another `%s`",
                                       json_get_text_or(step, "name", ""), key);
    }
    return g_strdup("they ran other steps");
}

/* Why runs with those settings are not of our pipeline; NULL if they are. */
static char *pipeline_difference(const json_t *ours, const json_t *theirs)
{
    static const char *const shaping_flags[] = { "condition", "skip", "only", "sweep", "srun" };
    static const char *const parts[][2] = { { "targets", "boards" },
                                            { "secret_digests", "secrets" },
                                            { "variant", "patches" } };
    if (!same_at(ours, theirs, "steps"))
        return step_difference(json_object_get(ours, "steps"), json_object_get(theirs, "steps"));
    for (size_t i = 0; i < G_N_ELEMENTS(shaping_flags); i++)
        if (!same_at(json_object_get(ours, "options"), json_object_get(theirs, "options"),
                     shaping_flags[i]))
            return g_strdup_printf("they had another --%s", shaping_flags[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (!same_at(ours, theirs, parts[i][0]))
            return g_strdup_printf("they had other %s", parts[i][1]);
    /* Dates do not show that an older script was put in its place. */
    return local_scripts_first_edited(json_object_get(ours, "scripts"),
                                      json_object_get(theirs, "scripts"))
               ? g_strdup(SCRIPT_EDITED)
               : NULL;
}

/* A resumed run may have changed its settings, so both the first and the last must fit. */
static char *misfit(const Session *session, const Report *report)
{
    if (!same_at(session->header, report->header, "subdir"))
        return g_strdup("they ran in another folder");
    char *why = pipeline_difference(session->settings, report->settings);
    g_autoptr(json_t) header = why ? NULL : report_read_header(report->path, NULL);
    return header ? pipeline_difference(session->settings, json_object_get(header, "settings"))
                  : why;
}

static void leave_out(EarlierRuns *earlier, const char *why, uint64_t runs)
{
    if (runs)
        json_set_count(earlier->left_out, why, json_get_int(earlier->left_out, why) + runs);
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

static void add_value(EarlierRuns *earlier, const Iteration *iteration)
{
    MetricValue value = iteration_metric_despite_cases(iteration, earlier->metric);
    json_t *record = value.status == METRIC_OK ? record_for(earlier, iteration) : NULL;
    if (record && json_array_size(json_object_get(record, "values")) < VALUES_KEPT)
        json_append_at(record, "values", json_real(value.number));
}

/* Decoding is dear, so it is kept for start times, signatures and values. */
static bool count_batch(const Iteration *like, const Spans *numbers, void *context, GError **error)
{
    EarlierRuns *earlier = context;
    Reading result = READING_LAB_FAULT;
    if (json_get_bool(like->data, "by_hand") || map_find(earlier->map, like->commit) == NO_POINT)
        return true;
    const char *why = like->dirty ? "they had uncommitted changes" : earlier->misfit;
    if (!why && json_get_bool(earlier->session->options, "clean") &&
        !json_get_bool(like->data, "clean_build"))
        why = "their builds were not clean";
    if (why) {
        leave_out(earlier, why, spans_count(numbers));
        return true;
    }
    Criteria by_case = { .case_glob = earlier->criteria.case_glob };
    if (!criteria_judge(&by_case, like, &result, error))
        return false;
    earlier->hides_match |= result != READING_FAIL && criteria_may_miss_failure(&by_case, like);
    if (!reading_is_result(result))
        return true;
    if (!earlier->is_recent || earlier->metric ||
        (result == READING_FAIL && earlier->criteria.signature)) {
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
    leave_out(earlier, SCRIPT_EDITED, iteration->start_ms < earlier->not_before_ms);
    if (iteration->start_ms < earlier->not_before_ms || !id_set_claim_one(earlier->seen, iteration))
        return true;
    if (!criteria_judge(&earlier->criteria, iteration, &result, error))
        return false;
    earlier->hides_match |=
        result != READING_FAIL && criteria_may_miss_failure(&earlier->criteria, iteration);
    if (earlier->metric && result == READING_PASS)
        add_value(earlier, iteration);
    else if (!earlier->metric && reading_is_result(result))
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

static bool stop_at_lapse(const Iteration *like, const Spans *numbers G_GNUC_UNUSED,
                          void *context G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    return iteration_lapse(like) < LAPSE_LATE;
}

static bool add_report(EarlierRuns *earlier, const char *path, json_t *records, GError **error)
{
    g_autoptr(Report) report = report_open(path, error);
    if (!report)
        return false;
    struct stat status;
    g_autofree char *why = misfit(earlier->session, report);
    bool is_old = stat(path, &status) == 0 && (status.st_mtime + 1) * 1000 < earlier->not_before_ms;
    earlier->misfit = why ? why : is_old ? SCRIPT_EDITED : NULL;
    /* Its rates are too high, since such runs count only if they failed. */
    if (!earlier->misfit && !report_each_batch(report, stop_at_lapse, NULL, NULL))
        earlier->misfit = "a background step or the naps failed in some";
    g_autoptr(Spans) wanted = spans_new();
    g_autoptr(json_t) found = json_object();
    earlier->path = path;
    earlier->hides_match = false;
    earlier->is_recent = !earlier->misfit && is_recent(earlier, report);
    earlier->wanted = wanted;
    earlier->found = found;
    if (!report_each_batch(report, count_batch, earlier, error))
        return false;
    spans_sort(wanted);
    Replay replay = { .with_logs = !earlier->metric,
                      .only = wanted,
                      .iteration = count_iteration,
                      .context = earlier };
    if (wanted->len && !report_replay(report, &replay, error))
        return false;
    id_set_settle(earlier->seen);
    const char *key;
    json_t *record;
    json_object_foreach (found, key, record)
        if (earlier->hides_match)
            leave_out(earlier, MATCH_MASKED,
                      json_get_int(record, "passed") + json_get_int(record, "failed"));
        else
            json_array_append(records, record);
    return true;
}

/* The reports in those paths. `each_has_one` tells whether every path held any. */
static GPtrArray *list_reports(char *const *named, bool *each_has_one)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    *each_has_one = true;
    for (char *const *name = named; *name; name++) {
        g_autoptr(GPtrArray) inside =
            g_file_test(*name, G_FILE_TEST_IS_DIR) ? walk_everything(*name, NULL) : NULL;
        size_t before = paths->len;
        for (size_t i = 0; i < (inside ? inside->len : 1); i++) {
            const char *path = inside ? inside->pdata[i] : *name;
            g_autoptr(json_t) header =
                g_file_test(path, G_FILE_TEST_IS_REGULAR) && report_recognise(path)
                    ? report_read_header(path, NULL)
                    : NULL;
            if (header)
                g_ptr_array_add(paths, g_canonicalize_filename(path, NULL));
        }
        *each_has_one &= paths->len > before;
    }
    return paths;
}

static void tell_left_out(json_t *left_out)
{
    const char *why;
    json_t *runs;
    json_object_foreach (left_out, why, runs)
        console_notice("not using %s of these commits: %s",
                       counted(json_integer_value(runs), "earlier run").text, why);
}

static bool holds_plain_runs(const json_t *header)
{
    const char *kind = json_get_text_or(header, "kind", "");
    return !json_object_get(header, "versions") &&
           (parse_choice(kind, "run|compare|bisect", NULL) >= 0 ||
            (g_str_equal(kind, "transitions") &&
             (json_get_bool(header, "rates") || json_object_get(header, "metric"))));
}

/* The first `n_named` of the paths are the user's, so none of those is passed over in silence. */
static bool add_reports(const Session *session, const Map *map, const GPtrArray *paths,
                        size_t n_named, json_t *records, GError **error)
{
    if (!paths->len)
        return true;
    g_autoptr(json_t) left_out = json_object();
    const char *match = json_get_text(session->options, "match");
    g_autoptr(GRegex) signature = match ? regex_compile(match, error) : NULL;
    if (match && !signature)
        return false;
    g_autoptr(IdSet) seen = id_set_new();
    g_autofree char *own_path = g_canonicalize_filename(session->path, NULL);
    EarlierRuns earlier = {
        .session = session,
        .map = map,
        .criteria = { .case_glob = json_get_text(session->options, "case"),
                      .signature = signature },
        .not_before_ms = local_scripts_changed_at(session->location, session->pipeline),
        .metric = json_string_value(json_array_get(json_object_get(session->options, "metric"), 0)),
        .seen = seen,
        .left_out = left_out
    };
    size_t misfits = 0;
    for (size_t i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        g_autoptr(json_t) header = report_read_header(path, NULL);
        g_autoptr(GError) cause = NULL;
        if (i < n_named && !holds_plain_runs(header))
            console_notice("not using %s: it is a report of `%s`", path,
                           json_get_text_or(header, "kind", ""));
        if (!holds_plain_runs(header) || g_str_equal(path, own_path))
            continue;
        g_autofree char *why =
            pipeline_difference(session->settings, json_object_get(header, "settings"));
        if (why && misfits++ >= MISFITS_COUNTED)
            continue;
        if (!add_report(&earlier, path, records, &cause) && !why)
            console_notice("not using earlier runs: %s", cause->message);
    }
    tell_left_out(left_out);
    if (misfits > MISFITS_COUNTED)
        console_notice("not using %s of other pipelines either",
                       counted(misfits - MISFITS_COUNTED, "more report").text);
    return true;
}

/* A pattern can pick one platform out of every night's folder. Paths stay relative, since the
 * folders above say nothing of a result's commit. */
static char **expand_named(const json_t *patterns, GError **error)
{
    g_auto(GStrv) given = json_to_strv(patterns);
    g_autofree char *here = g_get_current_dir();
    g_autofree char *prefix = g_build_filename(here, "/", NULL);
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    for (char **pattern = given; *pattern; pattern++) {
        g_autoptr(GPtrArray) found = walk_pattern(here, *pattern);
        if (!found->len)
            return fail_null(error, "--earlier: '%s' matches no file or folder", *pattern);
        for (size_t i = 0; i < found->len; i++) {
            const char *path = found->pdata[i];
            g_strv_builder_add(paths, g_file_test(*pattern, G_FILE_TEST_EXISTS) ? *pattern
                                      : g_str_has_prefix(path, prefix) ? path + strlen(prefix)
                                                                       : path);
        }
    }
    return g_strv_builder_end(paths);
}

bool earlier_add_runs(const Session *session, const Map *map, json_t *records, GError **error)
{
    /* What ran beside a version, such as the user's own code, may have changed since. */
    if (json_get_bool(session->options, "no-reuse") || map->has_versions)
        return true;
    bool each_has_report;
    g_auto(GStrv) named = expand_named(json_object_get(session->options, "earlier"), error);
    if (!named)
        return false;
    g_autoptr(GPtrArray) paths = list_reports(named, &each_has_report);
    bool follows_metric = json_array_size(json_object_get(session->options, "metric"));
    if (follows_metric && !each_has_report)
        return fail(error, "with --metric, each --earlier must hold a report: result files do not "
                           "show what rig they were measured on");
    size_t n_named = paths->len;
    g_ptr_array_extend_and_steal(paths, store_list(session->location->store, NULL));
    return add_reports(session, map, paths, n_named, records, error) &&
           (!*named || follows_metric ||
            earlier_add_files(session, map, named, each_has_report, records, error));
}
