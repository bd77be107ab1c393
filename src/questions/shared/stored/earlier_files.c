#include "src/questions/shared/stored/earlier_files.h"

#include "reports/render/figure.h"
#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/text.h"
#include "src/questions/shared/stored/load.h"

/* A file says nothing of how it was made, so it can stand only for a plain run. */
static bool check_plain(const Session *session, GError **error)
{
    static const char *const flags[] = { "match", "clean", "condition" };
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        const json_t *value = json_object_get(session->options, flags[i]);
        if (value && !json_is_false(value) && !json_is_null(value))
            return fail(error, "result files cannot stand for runs with --%s", flags[i]);
    }
    if (json_array_size(json_object_get(session->settings, "targets")) ||
        json_object_get(session->settings, "variant"))
        return fail(error, "result files cannot stand for runs on boards or with patches");
    return json_get_text(session->options, "case") ||
           fail(error, "result files need --case, to tell which of their failures count");
}

typedef struct {
    const Lane *lane;
    Counts *counts; /* for each of its results */
} FileRuns;

static void add_outcome(HistoryResult *result, const Streak *streak, void *context)
{
    FileRuns *runs = context;
    Counts *counts = &runs->counts[result - lane_result(runs->lane, 0)];
    *counts = counts_add(*counts, (Counts){ streak->failed, streak->passed });
}

static bool gather(const ResultHistory *history, const char *glob, FileRuns *runs, GError **error)
{
    for (size_t i = 0; i < history->tracks->len; i++) {
        const Track *track = history->tracks->pdata[i];
        if (track->is_step || !glob_matches(glob, track->name))
            continue;
        if (runs->lane && runs->lane != track->lane)
            return fail(error,
                        "the results are of several platforms, such as '%s' and '%s'; name "
                        "those of one, as in --earlier 'nightly/*/linux'",
                        runs->lane->name, track->lane->name);
        if (!runs->lane)
            *runs = (FileRuns){ track->lane, g_new0(Counts, track->lane->results->len) };
        track_walk(track, add_outcome, runs);
    }
    return runs->lane || fail(error, "--case '%s' matches no case in the result files", glob);
}

/* Whether a report in its folder, or above it, gave runs of that commit. They may be the same. */
static bool is_beside_report(const json_t *records, size_t n_records, const char *commit,
                             const char *path)
{
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    for (size_t i = 0; i < n_records; i++) {
        const json_t *record = json_array_get(records, i);
        if (g_strcmp0(json_get_text(record, "commit"), commit) != 0)
            continue;
        const char *report = json_get_text_or(record, "report", ""), *name = strrchr(report, '/');
        if (name && strncmp(whole, report, name + 1 - report) == 0)
            return true;
    }
    return false;
}

static void tell_unused(size_t files, const char *why)
{
    if (files)
        console_notice("not using %s: %s", counted(files, "result file").text, why);
}

static void add_records(const FileRuns *runs, const Lineage *lineage, const Map *map,
                        json_t *records)
{
    size_t unplaced = 0, repeated = 0, of_reports = json_array_size(records);
    for (size_t i = 0; i < runs->lane->results->len; i++) {
        const HistoryResult *result = lane_result(runs->lane, i);
        const KnownCommit *commit = lineage_find(lineage, result->commit);
        bool failed = runs->counts[i].failed;
        if (!commit || result->is_partial)
            unplaced++;
        else if (!counts_total(runs->counts[i]) || map_find(map, commit->id) == NO_POINT)
            continue;
        else if (is_beside_report(records, of_reports, commit->id, result->path))
            repeated++;
        else
            json_array_append_new(records,
                                  json_pack("{sssosssisi}", "type", "earlier", "report",
                                            json_text("result files"), "commit", commit->id,
                                            "passed", !failed, "failed", failed));
    }
    tell_unused(unplaced, "incomplete, or of no commit of this repository");
    tell_unused(repeated, "a report beside them may hold the same runs");
}

bool earlier_add_files(const Session *session, const Map *map, char *const *paths,
                       bool are_optional, json_t *records, GError **error)
{
    g_autoptr(Lineage) lineage = lineage_new();
    g_autoptr(ResultHistory) history =
        history_load(&(LoadRequest){ .paths = paths, .files_only = true }, lineage, error);
    if (!history)
        return fail_prefixed(error, "--earlier: ");
    size_t files = 0;
    for (size_t i = 0; i < history->lanes->len; i++)
        files += ((Lane *)history->lanes->pdata[i])->results->len;
    if (!files)
        return are_optional ||
               fail(error, "--earlier: one of the paths holds no report and no result file");
    FileRuns runs = { 0 };
    g_autoptr(GError) cause = NULL;
    if (check_plain(session, &cause) &&
        gather(history, json_get_text(session->options, "case"), &runs, &cause))
        add_records(&runs, lineage, map, records);
    else if (are_optional)
        tell_unused(files, cause->message);
    g_free(runs.counts);
    return !cause || are_optional || fail(error, "--earlier: %s", cause->message);
}
