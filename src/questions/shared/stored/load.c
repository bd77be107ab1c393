#include "src/questions/shared/stored/load.h"

#include "reports/count/selection.h"
#include "reports/file/id_set.h"
#include "reports/file/store.h"
#include "reports/import/result_files.h"
#include "reports/render/figure.h"
#include "src/base/error.h"
#include "src/model/condition.h"
#include "src/model/metric.h"
#include "src/questions/shared/stored/load_paths.h"
#include "src/space/location.h"

typedef struct {
    const LoadRequest *request;
    ResultHistory *history;
    IdSet *seen;
    size_t dirty, searches;
    /* Of the report being read. */
    const char *path;
    int64_t created_ms;
    GPtrArray *stored_steps;
    char **steps_given;
    Lane *lane;
    uint64_t provoked; /* reports */
} HistoryReader;

static HistoryResult *begin_result(Lane *lane, HistoryResult result)
{
    g_array_append_val(lane->results, result);
    return lane_result(lane, lane->results->len - 1);
}

static void add_cases(ResultHistory *history, Lane *lane, const char *step, const CaseSet *cases)
{
    for (size_t i = 0; i < case_set_size(cases); i++) {
        const Case *item = case_set_at(cases, i);
        track_add_case(history_track(history, lane, step, item->name, NULL), item);
    }
}

/* A hang, a crash or a boot that failed belongs to no case, and must not pass unseen. */
static void add_step_itself(ResultHistory *history, Lane *lane, const char *step, bool failed,
                            const char *message)
{
    Case itself = { .name = case_name_intern(step), .message = (char *)message };
    itself.counts[failed ? OUTCOME_FAILED : OUTCOME_PASSED] = 1;
    Track *track = history_track(history, lane, step, itself.name, "");
    track->is_step = true;
    track_add_case(track, &itself);
}

static const json_t *settings_of(const HistoryReader *reader, const StepResult *step)
{
    for (size_t i = 0; i < reader->stored_steps->len; i++) {
        const json_t *stored = reader->stored_steps->pdata[i];
        if (g_strcmp0(json_get_text(stored, "name"), step->name) == 0)
            return stored;
    }
    return NULL;
}

/* Every `run -- COMMAND` calls its step "test", so only the command tells them apart. Interned. */
static const char *command_of(const HistoryReader *reader, const StepResult *step)
{
    const json_t *settings = settings_of(reader, step);
    g_auto(GStrv) argv = json_to_strv(json_object_get(settings, "argv"));
    g_autofree char *joined = *argv ? shell_join((const char *const *)argv) : NULL;
    const char *command = json_get_text_or(settings, "cmd", joined);
    return command ? case_name_intern(command) : NULL;
}

static void add_step(StepResult *step, const char *round G_GNUC_UNUSED, void *context)
{
    HistoryReader *reader = context;
    Lane *lane = reader->lane;
    bool has_verdict = step->verdict == VERDICT_GOOD || step->verdict == VERDICT_BAD;
    if (step->rounds)
        return;
    if (step->cases) {
        Verdict besides = step_result_besides_cases(step);
        lane_result(lane, lane->results->len - 1)->is_partial |= besides == VERDICT_UNTESTABLE;
        add_cases(reader->history, lane, step->name, step->cases);
        add_step_itself(reader->history, lane, step->name, besides == VERDICT_BAD, step->reason);
    } else if (!step->is_test) {
        add_step_itself(reader->history, lane, step->name, step->verdict == VERDICT_BAD,
                        step->reason);
    } else if (has_verdict) {
        Case itself;
        size_t count;
        step_result_cases(step, &itself, &count);
        track_add_case(
            history_track(reader->history, lane, step->name, itself.name, command_of(reader, step)),
            &itself);
    }
}

static void add_measurements(HistoryReader *reader, Lane *lane, const Measurements *list)
{
    const char *name = reader->request->metric;
    g_autofree char *glob = g_strconcat(name, usage_kind(name) < USAGE_MEMORY ? ":*" : "", NULL);
    for (size_t i = 0; i < measurements_size(list); i++) {
        const Measurement *value = measurement_at(list, i);
        if (!value->missing && glob_matches(glob, value->name))
            track_add_value(history_track(reader->history, lane, value->unit, value->name, NULL),
                            value->number);
    }
}

static void add_failed_cases(ResultHistory *history, Lane *lane, const CaseSet *cases)
{
    for (size_t i = 0; i < case_set_size(cases); i++) {
        const Case *item = case_set_at(cases, i);
        if (item->counts[OUTCOME_FAILED] || item->counts[OUTCOME_ERROR])
            history_add_failure(history, lane, item->name, NULL);
    }
}

static void add_step_measurements(StepResult *step, const char *round G_GNUC_UNUSED, void *context)
{
    HistoryReader *reader = context;
    if (step->verdict <= VERDICT_GOOD)
        add_measurements(reader, reader->lane, step->measurements);
}

/* As in a result file, one case's failure leaves the others their values. */
static void add_step_of_failed_run(StepResult *step, const char *round G_GNUC_UNUSED, void *context)
{
    HistoryReader *reader = context;
    const char *name = reader->request->metric;
    add_failed_cases(reader->history, reader->lane, step->cases);
    if (step->cases && step_result_besides_cases(step) == VERDICT_NA &&
        (strchr(name, ':') || metric_means_benchmarks(name, step)))
        add_measurements(reader, reader->lane, step->measurements);
}

/* What tells the time of one command from that of another; NULL for other metrics. Interned. */
static const char *commands_of(const HistoryReader *reader, const Iteration *iteration)
{
    g_autoptr(GString) commands = g_string_new(NULL);
    g_autoptr(GPtrArray) steps = iteration_steps(iteration, NULL);
    for (size_t i = 0; usage_kind(reader->request->metric) != USAGE_KINDS && i < steps->len; i++) {
        const StepResult *step = steps->pdata[i];
        const char *command = step->is_test ? command_of(reader, step) : NULL;
        if (command)
            g_string_append_printf(commands, "%s%s", commands->len ? "; " : "", command);
    }
    return commands->len ? case_name_intern(commands->str) : NULL;
}

static void add_metric(HistoryReader *reader, const Iteration *iteration)
{
    const char *name = case_name_intern(reader->request->metric);
    MetricValue value = iteration_metric(iteration, NULL, name);
    if (value.status == METRIC_FAILED) {
        history_add_failure(reader->history, reader->lane, NULL, commands_of(reader, iteration));
        iteration_walk(iteration, NULL, add_step_of_failed_run, reader);
    } else if (value.status == METRIC_MISSING || value.is_benchmark) { /* it may mean several */
        iteration_walk(iteration, NULL, add_step_measurements, reader);
    } else if (value.status == METRIC_OK) {
        track_add_value(history_track(reader->history, reader->lane, case_name_intern(value.unit),
                                      name, commands_of(reader, iteration)),
                        value.number);
    }
}

static bool add_iteration(Iteration *iteration, void *context, GError **error G_GNUC_UNUSED)
{
    HistoryReader *reader = context;
    if (!id_set_claim_one(reader->seen, iteration))
        return true;
    reader->dirty += iteration->dirty;
    if (iteration->dirty)
        return true;
    reader->lane = history_lane(reader->history, iteration->target ? iteration->target : "",
                                iteration->target != NULL);
    begin_result(reader->lane,
                 (HistoryResult){ reader->path, iteration->number, iteration->commit, reader->path,
                                  iteration->commit ? BY_REPORT : BY_NOTHING, reader->steps_given,
                                  .time_ms = iteration->start_ms ? iteration->start_ms
                                                                 : reader->created_ms });
    if (!reader->created_ms) /* joined from result files, so each iteration is a run of its own */
        lane_result(reader->lane, reader->lane->results->len - 1)->night = NULL;
    if (reader->request->metric)
        add_metric(reader, iteration);
    else
        iteration_walk(iteration, NULL, add_step, reader);
    return true;
}

static bool add_only_iteration(const Iteration *like, const Spans *numbers G_GNUC_UNUSED,
                               void *context, GError **error)
{
    return add_iteration((Iteration *)like, context, error);
}

static bool add_report(HistoryReader *reader, const char *path, GError **error)
{
    g_autoptr(Report) report = report_open(path, error);
    if (!report)
        return false;
    if (!g_str_equal(report_kind(report), "run")) {
        reader->searches++;
        return true;
    }
    if (condition_of_settings(report->settings)) {
        reader->provoked++;
        return true;
    }
    g_autoptr(GPtrArray) stored_steps = report_stored_steps(report);
    reader->stored_steps = stored_steps;
    reader->path = case_name_intern(path);
    reader->created_ms = time_in_path(json_get_text_or(report->header, "created", ""), NULL);
    const json_t *given = json_object_get(report->header, "steps_given");
    reader->steps_given = json_array_size(given) ? report_steps_words(report) : NULL;
    g_ptr_array_add(reader->history->pipelines, reader->steps_given);
    /* The summary of a single iteration tells all, and saves decoding the file again. */
    bool ok = spans_count(report->numbers) == 1 && reader->created_ms && !reader->request->metric
                  ? report_each_batch(report, add_only_iteration, reader, error)
                  : report_replay(
                        report, &(Replay){ .iteration = add_iteration, .context = reader }, error);
    id_set_settle(reader->seen);
    return ok;
}

/* One damaged night must not hide the others, nor pass for a good one. */
static void add_reports(HistoryReader *reader, const GPtrArray *paths)
{
    ResultHistory *history = reader->history;
    for (size_t i = 0; i < paths->len; i++) {
        g_autoptr(GError) problem = NULL;
        if (add_report(reader, paths->pdata[i], &problem))
            continue;
        history_note(history, "Left out %s", problem->message);
        if (!history->doubt)
            history->doubt = g_strdup_printf("%s cannot be read", (char *)paths->pdata[i]);
    }
    if (reader->dirty)
        history_note(history, "Left out %s made with uncommitted changes.",
                     counted(reader->dirty, "iteration").text);
    if (reader->provoked)
        history_note(history, "Left out %s made under a --condition.",
                     counted(reader->provoked, "report").text);
    if (reader->searches)
        history_note(history, "Left out %s of other commands than `run`.",
                     counted(reader->searches, "report").text);
}

static bool add_file(HistoryReader *reader, ResultFile *file, const PathReading *reading,
                     GError **error)
{
    g_autoptr(Results) found = result_file_take(file, reader->request->metric != NULL, error);
    if (!found)
        return false;
    const char *step = g_intern_static_string("results");
    Lane *lane = history_lane(reader->history, reading->lane, reading->is_board);
    lane->labels = reading->labels;
    begin_result(lane, reading->result)->is_partial = found->gap != NULL;
    if (reader->request->metric) {
        add_measurements(reader, lane, found->measurements);
        add_failed_cases(reader->history, lane, found->cases);
        return true;
    }
    add_cases(reader->history, lane, step, found->cases);
    add_step_itself(reader->history, lane, step, found->fault != NULL, found->fault);
    return true;
}

static bool learn_commits(const ResultHistory *history, const GPtrArray *files,
                          const GRegex *pattern, Lineage *lineage, GError **error)
{
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < history->lanes->len; i++) {
        const Lane *lane = history->lanes->pdata[i];
        for (size_t j = 0; j < lane->results->len; j++)
            g_hash_table_add(names, (void *)lane_result(lane, j)->commit);
    }
    for (size_t i = 0; i < files->len; i++)
        paths_add_commit_names(files->pdata[i], pattern, lineage, names);
    g_hash_table_remove(names, NULL);
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, names);
    for (void *name; g_hash_table_iter_next(&iter, &name, NULL);)
        g_ptr_array_add(list, name);
    return lineage_learn(lineage, list, error);
}

ResultHistory *history_load(const LoadRequest *request, Lineage *lineage, GError **error)
{
    g_autoptr(ResultHistory) history = history_new();
    g_autoptr(IdSet) seen = id_set_new();
    HistoryReader reader = { request, history, .seen = seen };
    g_autofree char *store = *request->paths ? NULL : current_store();
    g_autoptr(GPtrArray) reports =
        store ? store_list(store, "run") : g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) files =
        result_files_survey(request->paths, names, reports, request->metric != NULL, error);
    if (!files)
        return NULL;
    if (!store && !files->len && !reports->len)
        return fail_null(error, "%s: no bisector report, and it " HOLDS_NO_RESULTS,
                         request->paths[0]);
    if (store && !reports->len)
        history_note(history, "The store has no report of `run`. Name a folder of results.");
    if (!request->files_only)
        add_reports(&reader, reports);
    if (!learn_commits(history, files, request->pattern, lineage, error))
        return NULL;
    g_autofree PathReading *readings = paths_read(files, request->pattern, lineage);
    for (size_t i = 0; i < files->len; i++) {
        if (!add_file(&reader, files->pdata[i], &readings[i], error))
            return NULL;
        paths_add_stale(files->pdata[i], request->pattern, lineage,
                        history_lane(history, readings[i].lane, readings[i].is_board));
    }
    return g_steal_pointer(&history);
}
