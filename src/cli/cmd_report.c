#include "reports/count/logs.h"
#include "reports/count/metric_comparison.h"
#include "reports/file/id_set.h"
#include "reports/file/journal.h"
#include "reports/file/merge.h"
#include "reports/import/result_files.h"
#include "src/base/error.h"
#include "src/cli/command.h"
#include "src/cli/side.h"
#include "src/lab/remote_report.h"
#include "src/remote/http.h"
#include "src/space/location.h"

static const Option report_flags[] = {
    { "option", OPTION_TEXT, "[GLOB.]KEY[=VALUE]", "set a report option; `step-help` lists them",
      .traits = FLAG_REPEATED, .letter = 'o' },
    { "skip", OPTION_TEXT, "GLOB", "leave out steps, by name or category",
      .traits = FLAG_REPEATED },
    { "only", OPTION_TEXT, "GLOB", "take just these steps", .traits = FLAG_REPEATED },
    { "allowed-bad", OPTION_PERCENT, "PERCENT",
      .help = "judge again: good if at most this share of iterations is bad" },
    { "log", OPTION_POSITIVE, "ITERATION",
      .help = "print just that iteration's log, byte for byte" },
    { "export", OPTION_TEXT, "FILE", .help = "copy the report; the name picks the compression" },
    { "export-outputs", OPTION_TEXT, "DIR",
      .help = "for `transitions`: write each target's output at each commit visited" },
    { "overwrite", OPTION_SWITCH, .help = "let --export replace another file" },
    { "salvage", OPTION_SWITCH, .help = "read the intact parts of a damaged report" },
    { "cache", OPTION_SWITCH, .help = "accepted for LISA's scripts; no cache is needed" },
    { "steps", OPTION_TEXT, "FILE",
      .help = "accepted for LISA's scripts; the report has its steps" },
    { 0 },
};

static bool remember_id(Iteration *iteration, void *ids, G_GNUC_UNUSED GError **error)
{
    id_set_claim_one(ids, iteration);
    return true;
}

static bool has_id(Iteration *iteration, void *ids, G_GNUC_UNUSED GError **error)
{
    return id_set_has(ids, iteration);
}

/* Nothing is lost by replacing an earlier copy of the same report. One that has since been
 * resumed has iterations of its own, and LISA's file holds more than we read from it. */
static bool is_earlier_copy(const char *path, const Report *report)
{
    g_autoptr(Report) copy = report_open(path, NULL);
    g_autoptr(IdSet) ids = id_set_new();
    Replay replay = { .with_aside = true, .iteration = remember_id, .context = ids };
    if (!copy || copy->converted || !json_equal(copy->header, report->header) ||
        !report_replay(report, &replay, NULL))
        return false;
    id_set_settle(ids);
    replay.iteration = has_id;
    return report_replay(copy, &replay, NULL);
}

static bool export(const Report *report, const Args *args, GError **error)
{
    const char *name = json_get_text(args->options, "export");
    if (!name)
        return true;
    g_autofree char *path =
        expand_placeholders(name, json_get_text(report->header, "commit"), error);
    return path && journal_export(report, path,
                                  json_get_bool(args->options, "overwrite") ||
                                      (!report->damage && is_earlier_copy(path, report)),
                                  error);
}

static int print_log(const Report *report, const Args *args, GError **error)
{
    g_autoptr(Selection) selection = selection_new(report, args->options, NULL, error);
    return selection && logs_print_raw(report, selection, json_get_int(args->options, "log"),
                                       stdout, error)
               ? STATUS_GOOD
               : STATUS_ERROR;
}

/* A search has judged by its own metric, and a run is judged only against its baseline. */
static bool check_metric_flags(const Report *report, const json_t *options, GError **error)
{
    MetricOptions metrics = metric_options_from(options);
    bool is_judging = metrics.higher_is_better || json_object_get(options, "smallest-change");
    if (!metric_flags_check(options, error))
        return false;
    if (!metrics.count || g_str_equal(report_kind(report), "compare"))
        return true;
    if (is_judging)
        return fail(error,
                    "--higher-is-better and --smallest-change are for a report of `compare`");
    return g_str_equal(report_kind(report), "run") ||
           fail(error, "--metric is for a report of `run` or `compare`, or result files");
}

static int show(const Report *report, const Args *args, GError **error)
{
    if (json_object_get(args->options, "log"))
        return print_log(report, args, error);
    if (!check_metric_flags(report, args->options, error))
        return STATUS_ERROR;
    const Command *maker = command_find(report_kind(report), NULL);
    if (maker && maker->show)
        return maker->show(report, args, error);
    error_set(error, "%s: unknown kind of report '%s'", report->path, report_kind(report));
    return STATUS_ERROR;
}

static Report *open_operand(const char *path, const Args *args, GError **error)
{
    if (result_files_recognise(path))
        return result_files_read(path, NULL, json_object_get(args->options, "metric") != NULL,
                                 error);
    return json_get_bool(args->options, "salvage") ? report_salvage(path, error)
                                                   : report_open(path, error);
}

static Report *open_named(const char *name, const Args *args, GError **error)
{
    g_autofree char *path = remote_report_fetch(name, error);
    Report *report = path ? open_operand(path, args, error) : NULL;
    if (report && http_is_url(name)) {
        g_free(report->path);
        report->path = remote_report_label(name);
    }
    return report;
}

/* The joined report keeps only the first one's -n, which would hide that another is unfinished. */
static bool check_finished(const GPtrArray *reports, GError **error)
{
    for (size_t i = 0; i < reports->len; i++) {
        const Report *report = reports->pdata[i];
        uint64_t wanted = json_get_limit(report_options(report), "iterations");
        if (wanted != UINT64_MAX && spans_count(report->numbers) < wanted)
            return fail(error, "%s is unfinished: name it alone, or use `bisector merge`",
                        report->path);
    }
    return true;
}

static Report *join_operands(const Args *args, GError **error)
{
    bool are_results = true;
    for (char **path = args->operands; *path; path++)
        are_results &= result_files_recognise(*path);
    if (are_results)
        return result_files_read_all(args->operands, NULL,
                                     json_object_get(args->options, "metric") != NULL, error);
    g_autoptr(GPtrArray) reports = side_open_reports(args->operands, error);
    if (reports && !merge_check(reports, false, error)) {
        g_prefix_error(
            error,
            "`bisector history` follows several commits, and `bisector merge` joins reports: ");
        return NULL;
    }
    return reports && check_finished(reports, error) ? merge_temporarily(reports, error) : NULL;
}

static Report *open_several(const Args *args, GError **error)
{
    if (json_get_bool(args->options, "salvage"))
        return fail_null(error, "--salvage takes one report");
    Report *report = join_operands(args, error);
    if (report) {
        g_free(report->path);
        g_autofree char *first = remote_report_label(args->operands[0]);
        report->path = g_strdup_printf("%s and %zu more", first, args->operand_count - 1);
    }
    return report;
}

/* The report options that need a server. A fault in the options is for show() to tell. */
static bool use_service(const Report *report, const Args *args, GError **error)
{
    json_t *overrides = json_object_get(args->options, "option");
    g_autoptr(Selection) selection =
        overrides ? selection_new(report, args->options, overrides, NULL) : NULL;
    return !selection || (remote_report_upload(report->path, selection, error) &&
                          remote_report_export(report, selection, error));
}

static int run(const Args *args, GError **error)
{
    g_autofree char *path = report_path_or_latest(args->operands[0], NULL, error);
    if (!path)
        return STATUS_ERROR;
    g_autoptr(Report) report =
        args->operand_count > 1 ? open_several(args, error) : open_named(path, args, error);
    if (!report || !export(report, args, error))
        return STATUS_ERROR;
    int status = show(report, args, error);
    if (status != STATUS_ERROR && !use_service(report, args, error))
        return STATUS_ERROR;
    if (report->damage && status != STATUS_ERROR)
        error_set(error, "%s: %s, so it gives no verdict", report->path, report->damage);
    return status;
}

const Command command_report = {
    .name = "report",
    .summary = "What happened?",
    .details = "Prints the answer of any report, also while its command is running. With no "
               "argument it takes the latest in the store. It runs nothing.",
    .page = "commands",
    .operands = "[REPORT or RESULT-FILE or FOLDER or URL]...",
    .most_operands = SIZE_MAX,
    .flags = (const Option *const[]){ report_flags, metric_flags, smallest_change_flags,
                                      case_format_flags, NULL },
    .exits = "that of the command that made the report",
    .example = "bisector report\n"
               "bisector report old.xz --log 17 --only test\n"
               "bisector report old.xz -oexport-logs=logs",
    .rank = 2,
    .run = run,
};
