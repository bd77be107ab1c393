#include "src/cli/side.h"

#include "reports/file/dead_boards.h"
#include "reports/file/store.h"
#include "reports/import/result_files.h"
#include "src/base/error.h"
#include "src/base/parse.h"
#include "src/base/text.h"
#include "src/lab/remote_report.h"
#include "src/model/condition.h"
#include "src/model/map.h"
#include "src/remote/http.h"
#include "src/space/location.h"
#include "src/space/revision.h"

#include <inttypes.h>

static bool exists(const char *path)
{
    return http_is_url(path) || g_file_test(path, G_FILE_TEST_EXISTS);
}

bool side_is_counts(const char *text)
{
    return g_regex_match_simple("^\\s*[-+]?[0-9][0-9.,]*\\s*/\\s*[-+]?[0-9.,]*\\s*$", text,
                                G_REGEX_RAW, 0) &&
           !exists(text);
}

bool side_parse_counts(const char *text, Counts *counts, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, "/", 2);
    guint64 failed, total;
    if (g_strv_length(parts) != 2 ||
        !g_ascii_string_to_unsigned(g_strstrip(parts[0]), 10, 0, MOST_COUNTED_RUNS, &failed,
                                    NULL) ||
        !g_ascii_string_to_unsigned(g_strstrip(parts[1]), 10, 0, MOST_COUNTED_RUNS, &total, NULL))
        return fail(error, "'%s': counts are FAILED/TOTAL, in whole numbers from 0 to %d", text,
                    MOST_COUNTED_RUNS);
    if (failed > total)
        return fail(error, "'%s' has more failures than runs; counts are FAILED/TOTAL", text);
    *counts = (Counts){ failed, total - failed };
    return true;
}

Sample *side_of_counts(const char *text, const char *name, GError **error)
{
    Counts counts;
    if (!side_parse_counts(text, &counts, error))
        return NULL;
    Sample *sample = sample_new(text, NULL);
    sample_add_counts(sample, name, counts);
    return sample;
}

/* A stored report of a plain run that began at the commit and has results; else NULL. */
static Report *open_if_of(const char *path, const char *commit, GError **error)
{
    g_autoptr(json_t) header = report_read_header(path, NULL);
    if (g_strcmp0(json_get_text(header, "commit"), commit) != 0 ||
        condition_of_settings(json_object_get(header, "settings")))
        return NULL;
    g_autoptr(Report) report = report_open(path, error);
    return report && spans_count(report->numbers) > spans_count(report->aside)
               ? g_steal_pointer(&report)
               : NULL;
}

/* The latest report of a commit, by preference one that ran `steps`. Reports are not pooled
 * unasked: the lab may have changed between them. */
static char *stored_report(const char *revision, const char *commit, const json_t *steps,
                           GError **error)
{
    g_autofree char *store = current_store();
    g_autoptr(GPtrArray) paths = store_list(store, "run");
    const char *latest = NULL, *dirty = NULL;
    for (size_t i = 0; i < paths->len; i++) {
        g_autoptr(GError) damage = NULL;
        g_autoptr(Report) report = open_if_of(paths->pdata[i], commit, &damage);
        if (damage && !latest)
            return g_strdup(paths->pdata[i]); /* reading it says what is wrong */
        if (!report)
            continue;
        if (json_get_bool(report->header, "dirty"))
            dirty = dirty ? dirty : paths->pdata[i];
        else if (!steps || json_equal(steps, json_object_get(report->settings, "steps")))
            return g_strdup(paths->pdata[i]);
        else
            latest = latest ? latest : paths->pdata[i];
    }
    if (!latest && dirty)
        error_set(error,
                  "%s (%s) was only run with uncommitted changes; to use that run anyway, name "
                  "its report: %s",
                  revision, point_label(commit).text, dirty);
    else if (!latest)
        error_set(error,
                  "no report of %s (%s) in %s; check it out and use `bisector run`, or let "
                  "`bisector compare OLD NEW -n N -- COMMAND` run both revisions",
                  revision, point_label(commit).text, store);
    return g_strdup(latest);
}

/* The iterations that a run lacks might have failed. One without -n is whole wherever it ends. */
static void note_shortfall(Sample *sample, const Report *report, uint64_t aborted)
{
    uint64_t wanted = json_get_limit(report_options(report), "iterations");
    uint64_t had = spans_count(report->numbers) - MIN(aborted, spans_count(report->numbers));
    if (wanted == UINT64_MAX || had >= wanted || json_get_bool(report->header, "exported_cases"))
        return;
    sample->is_unfinished = true;
    g_autofree char *resume = shell_join(
        (const char *[]){ "bisector", "run", "--resume", "--report", report->path, NULL });
    g_autofree char *advice = g_strdup_printf(
        " To finish it: %s (with -n %" PRIu64 ", it ends where it is).", resume, had);
    sample_falls_short(sample, "%s has only %" PRIu64 " of its %" PRIu64 " iterations.%s",
                       report->path, had, wanted, report->live || !had ? "" : advice);
}

static bool add_report(Sample *sample, const Report *report, const char *commit,
                       const SideRequest *request, GError **error)
{
    const char *path = report->path;
    if (parse_choice(report_kind(report), "run|replay", NULL) < 0)
        return fail(error, "%s is a report of `%s`, not of one commit; `bisector report` shows it",
                    path, report_kind(report));
    if (report->live || report->torn)
        sample_note(sample, "%s %s; every whole iteration is counted.", path,
                    report->live ? "is still running" : "was cut short");
    uint64_t aborted_before = sample->aborted;
    if (!sample_add_report(sample, report, commit, request->seen, error))
        return false;
    note_shortfall(sample, report, sample->aborted - aborted_before);
    g_autoptr(GArray) dead = report_dead_boards(report);
    if (dead->len)
        sample_falls_short(sample, "%s leaves out board %s, which kept failing at once.", path,
                           g_array_index(dead, DeadBoard, 0).name);
    if (commit && request->steps &&
        !json_equal(request->steps, json_object_get(report->settings, "steps")))
        sample_note(sample, "The two sides did not run the same steps.");
    return true;
}

static GPtrArray *open_reports(char *const *paths, bool with_case_times, GError **error)
{
    g_autoptr(GPtrArray) reports = g_ptr_array_new_with_free_func((GDestroyNotify)report_free);
    for (; *paths; paths++) {
        g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
        g_autoptr(GError) failure = NULL;
        Report *results = NULL;
        g_autofree char *path = remote_report_fetch(*paths, error);
        if (!path)
            return NULL;
        if (!result_files_recognise(path))
            g_ptr_array_add(files, g_strdup(path));
        else if ((results = result_files_read(path, files, with_case_times, &failure)))
            g_ptr_array_add(reports, results);
        for (size_t i = 0; !failure && i < files->len; i++)
            g_ptr_array_add(reports, report_open(files->pdata[i], &failure));
        if (failure) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return NULL;
        }
    }
    return g_steal_pointer(&reports);
}

GPtrArray *side_open_reports(char *const *paths, GError **error)
{
    return open_reports(paths, false, error);
}

static bool add_path(Sample *sample, const char *path, const char *commit,
                     const SideRequest *request, GError **error)
{
    g_autoptr(GPtrArray) reports =
        open_reports((char *[]){ (char *)path, NULL }, request->metrics != NULL, error);
    for (size_t i = 0; reports && i < reports->len; i++)
        if (!add_report(sample, reports->pdata[i], commit, request, error))
            return false;
    return reports;
}

static bool add_revision(Sample *sample, const char *text, const SideRequest *request,
                         GError **error)
{
    g_autofree char *commit = revision_commit(text, NULL);
    if (!commit)
        return fail(error, "'%s' is not a file, a git revision, or counts such as 3/40", text);
    g_autofree char *path = stored_report(text, commit, request->steps, error);
    if (path)
        sample_note(sample, "%s stands for its latest fitting report, %s", text, path);
    return path && add_path(sample, path, commit, request, error);
}

Sample *side_load(const char *text, const SideRequest *request, GError **error)
{
    g_autofree char *label = remote_report_label(text);
    g_autoptr(Sample) sample = sample_new(label, request->filter);
    sample->metrics = request->metrics ? metric_table_new(request->metrics) : NULL;
    bool ok = exists(text) ? add_path(sample, text, NULL, request, error)
                           : add_revision(sample, text, request, error);
    return ok ? g_steal_pointer(&sample) : NULL;
}

json_t *side_steps(const char *text)
{
    g_autofree char *commit =
        exists(text) || side_is_counts(text) ? NULL : revision_commit(text, NULL);
    g_autofree char *path = commit ? stored_report(text, commit, NULL, NULL) : g_strdup(text);
    g_autoptr(json_t) header =
        path && g_file_test(path, G_FILE_TEST_IS_REGULAR) && report_recognise(path)
            ? report_read_header(path, NULL)
            : NULL;
    return json_incref(json_object_get(json_object_get(header, "settings"), "steps"));
}
