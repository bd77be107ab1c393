#include "src/base/console.h"
#include "src/base/error.h"
#include "src/cli/command.h"
#include "src/engine/session_given.h"
#include "src/engine/session_pipeline.h"
#include "src/engine/session_secrets.h"
#include "src/lab/authorship.h"

static const Option edit_flags[] = {
    { "option", OPTION_TEXT, "[GLOB.]KEY[=VALUE]", "change a step's option for later iterations",
      .traits = FLAG_REPEATED, .letter = 'o' },
    { "set-aside", OPTION_SPANS, "LIST", .help = "stop counting these iterations, such as 1,3-5" },
    { "restore", OPTION_SPANS, "LIST", .help = "count them again" },
    { "desc", OPTION_TEXT, "TEXT", "describe the report", .traits = FLAG_KEPT },
    { "allowed-bad", OPTION_PERCENT, "PERCENT", "share of bad iterations that is still good",
      .traits = FLAG_KEPT },
    { "steps", OPTION_TEXT, "FILE",
      .help = "accepted for LISA's scripts; the report has its steps" },
    { 0 },
};

static json_t *edited_settings(const Report *report, const Args *args, GError **error)
{
    g_autoptr(json_t) settings = json_deep_copy(report->settings);
    for (const Option *flag = edit_flags; flag->name; flag++)
        if (flag->traits & FLAG_KEPT)
            json_object_set(json_object_get(settings, "options"), flag->name,
                            json_object_get(args->given, flag->name));
    if (json_object_get(args->given, "desc"))
        options_mask_description(json_object_get(settings, "options"));
    const json_t *overrides = json_object_get(args->given, "option");
    if (!overrides)
        return g_steal_pointer(&settings);
    g_autoptr(Pipeline) pipeline = pipeline_from_json(report->path, settings, error);
    g_auto(StepFilter) filter = step_filter_from_options(report_options(report));
    g_autoptr(json_t) secrets = json_object();
    pipeline_withhold(pipeline, false, secrets); /* an earlier release kept them */
    json_object_clear(secrets);
    if (!pipeline || !apply_overrides(pipeline, overrides, NULL, error) ||
        !pipeline_finish(pipeline, &filter, error))
        return NULL;
    pipeline_withhold(pipeline, true, secrets);
    settings_note_secrets(settings, secrets);
    if (json_object_size(secrets))
        console_notice("reports keep no secrets: give it again on --resume, or export it");
    pipeline_store(pipeline, settings);
    bool has_secrets = json_object_get(settings, "secret_digests");
    session_keep_later_options(settings, args->given,
                               has_secrets ? json_object_get(settings, "steps") : NULL);
    return g_steal_pointer(&settings);
}

/* Empty if the flag is absent. A range may span gaps, but not reach past the report's end. */
static Spans *listed_iterations(const Report *report, const char *list, GError **error)
{
    if (!list)
        return spans_new();
    g_autoptr(Spans) listed = spans_parse(list, NULL);
    g_autoptr(Spans) present = spans_within(listed, report->numbers);
    if (present->len && spans_last(listed) <= spans_last(report->numbers))
        return g_steal_pointer(&present);
    g_autofree char *held = spans_format(report->numbers, 12);
    return fail_null(error, "%s: no iteration %s; it holds %s", report->path, list,
                     *held ? held : "none");
}

static bool edit(Journal *journal, const Report *report, const Args *args, GError **error)
{
    if (!json_object_size(report->header))
        return fail(error, "%s: nothing to edit, as its header is missing", report->path);
    g_autoptr(json_t) settings = edited_settings(report, args, error);
    if (settings)
        authorship_carry(report->settings, settings);
    g_autoptr(Spans) aside =
        settings ? listed_iterations(report, json_get_text(args->given, "set-aside"), error) : NULL;
    g_autoptr(Spans) restored =
        aside ? listed_iterations(report, json_get_text(args->given, "restore"), error) : NULL;
    return restored &&
           (json_equal(settings, report->settings) ||
            journal_append_settings(journal, settings, error)) &&
           (!aside->len || journal_set_aside(journal, aside, true, error)) &&
           (!restored->len || journal_set_aside(journal, restored, false, error)) &&
           journal_close(journal, error);
}

static int run(const Args *args, GError **error)
{
    g_autofree char *path = report_path_or_latest(args->operands[0], NULL, error);
    g_autoptr(Report) report = NULL;
    g_autoptr(Journal) journal = path ? journal_resume(path, &report, error) : NULL;
    return journal && edit(journal, report, args, error) ? STATUS_GOOD : STATUS_ERROR;
}

const Command command_edit = {
    .name = "edit",
    .summary = "Change a report's stored options, or set iterations aside.",
    .page = "commands",
    .operands = "[REPORT]",
    .most_operands = 1,
    .flags = (const Option *const[]){ edit_flags, NULL },
    .example = "bisector edit old.xz -oboot.timeout=5m\n"
               "bisector edit old.xz --set-aside 12-15",
    .run = run,
};
