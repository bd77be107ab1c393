#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/lab/remote_report.h"
#include "src/questions/replay/answer.h"
#include "src/questions/replay/driver.h"
#include "src/questions/replay/driver_plan.h"
#include "src/questions/replay/view.h"
#include "src/questions/run/command_show.h"
#include "src/questions/shared/tested.h"
#include "src/remote/http.h"

static const Option replay_flags[] = {
    { "errored", OPTION_SWITCH,
      .help = "take the iterations that aborted, were untestable, or had a case in error",
      .traits = FLAG_KEPT },
    { "failed", OPTION_SWITCH, .help = "take the bad iterations", .traits = FLAG_KEPT },
    { "iterations", OPTION_SPANS, "LIST", "take just these, such as 1,3-5", .traits = FLAG_KEPT },
    { 0 },
};

static const Option *const flags[] = { replay_flags, pipeline_flags, session_flags,
                                       case_format_flags, NULL };

static void write_csv(const void *answer, GString *out)
{
    run_csv(((const ReplayAnswer *)answer)->run, out);
}

static void write_junit(const void *answer, GString *out)
{
    run_junit(((const ReplayAnswer *)answer)->run, out);
}

static bool print_answer(const Report *report, const json_t *options, json_t *overrides,
                         const Args *args, GError **error)
{
    static const AnswerExport exports[] = { { "csv", write_csv }, { "junit", write_junit }, { 0 } };
    static const AnswerFormats formats = { replay_view, replay_json, .has_page = true,
                                           .exports = exports, .ending = replay_view_ending };
    g_autoptr(RunAnswer) run = run_prepare_answer(report, options, overrides, args, error);
    g_autoptr(ReplayAnswer) answer = run ? replay_answer_new(run, error) : NULL;
    return answer && answer_write_tested(report, answer, &formats, args, error);
}

static int show(const Report *report, const Args *args, GError **error)
{
    json_t *overrides = json_object_get(args->options, "option");
    return print_answer(report, args->options, overrides, args, error) ? STATUS_GOOD : STATUS_ERROR;
}

static int conclude(Session *session, LoopEnd end, const Args *args, GError **error)
{
    g_autoptr(Report) report = session_end(session, error);
    if (!report || !print_answer(report, NULL, session->view, args, error))
        return STATUS_ERROR;
    g_autofree char *command = session_resume_command(session);
    if (end != LOOP_DONE && end != LOOP_INTERRUPTED)
        console_notice("the replay ended early. To go on: %s", command);
    if (end == LOOP_ABORTED)
        return STATUS_ABORT;
    return end == LOOP_YIELDED ? STATUS_YIELD : STATUS_GOOD;
}

static Report *open_original(const char *name, GError **error)
{
    g_autofree char *path = remote_report_fetch(name, error);
    return path ? report_open(path, error) : NULL;
}

static json_t *identity_of(const char *name, const Report *original)
{
    g_autofree char *label =
        http_is_url(name) ? remote_report_label(name) : g_canonicalize_filename(name, NULL);
    return json_pack("{soso}", "original", json_text(label), "original_created",
                     json_text(json_get_text(original->header, "created")));
}

static Session *open_session(const char *name, const Report *original, const Args *args,
                             GError **error)
{
    const json_t *given = args->given;
    bool has_steps =
        args->command || json_object_get(given, "steps") || json_object_get(given, "inline");
    if (original && !has_steps && !replay_trusts(original))
        return fail_null(
            error,
            "%s was not made by you, so its commands are not run; give --steps FILE or "
            "-- COMMAND",
            original->path);
    g_autoptr(json_t) identity = original ? identity_of(name, original) : NULL;
    g_autoptr(json_t) stored = original && !has_steps
                                   ? replay_stored_steps(original, !json_object_get(given, "only"))
                                   : NULL;
    if (stored && !json_array_size(json_object_get(stored, "steps")))
        return fail_null(error, "%s has no test step; give --only GLOB, --steps FILE or -- COMMAND",
                         original->path);
    SessionRequest request = { .kind = "replay",
                               .flags = flags,
                               .given = args->given,
                               .command = (const char *const *)args->command,
                               .default_steps = stored,
                               .identity = identity };
    return session_open(&request, error);
}

static bool check_distinct(const Session *session, const Report *original, GError **error)
{
    return !file_is_at(original->fd, session->path) ||
           fail(error, "--report names the original; a replay goes into a new report");
}

static int run(const Args *args, GError **error)
{
    bool goes_by_resumed = !args->operands[0] && json_get_bool(args->given, "resume");
    g_autofree char *name =
        goes_by_resumed ? NULL : report_path_or_latest(args->operands[0], "run", error);
    g_autoptr(Report) original = name ? open_original(name, error) : NULL;
    g_autoptr(Session) session = *error ? NULL : open_session(name, original, args, error);
    if (session && !original)
        original = open_original(json_get_text_or(session->header, "original", ""), error);
    if (!session || !original || !check_distinct(session, original, error))
        return STATUS_ERROR;
    if (g_strcmp0(json_get_text(original->header, "created"),
                  json_get_text(session->header, "original_created")) != 0) {
        error_set(error, "%s has been replaced since the replay began", original->path);
        return STATUS_ERROR;
    }
    LoopEnd end = replay_run(session, original, error);
    return end == LOOP_FAILED ? STATUS_ERROR : conclude(session, end, args, error);
}

const Command command_replay = {
    .name = "replay",
    .summary = "Judge a report's stored artifacts again, with no board.",
    .details = "Runs the test steps again on the files that each iteration left in "
               "$BISECT_ARTIFACT_DIR.",
    .page = "replay",
    .operands = "[REPORT or URL]",
    .most_operands = 1,
    .takes_command = true,
    .flags = flags,
    .exits = "0 replayed, 252 yield, 253 abort",
    .example = "bisector replay night.xz --only judge\n"
               "bisector replay night.xz --errored -- ./check-trace",
    .run = run,
    .show = show,
};
