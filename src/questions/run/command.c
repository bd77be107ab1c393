#include "src/cli/command.h"
#include "reports/count/metric_comparison.h"
#include "src/base/console.h"
#include "src/base/error.h"
#include "src/engine/session_secrets.h"
#include "src/model/condition.h"
#include "src/model/metric.h"
#include "src/questions/run/command_baseline.h"
#include "src/questions/run/command_show.h"
#include "src/questions/run/driver.h"
#include "src/questions/run/view.h"
#include "src/questions/shared/tested.h"

static const Option run_flags[] = {
    { "iterations", OPTION_LIMIT, "N", "run until the report holds N iterations", "inf", FLAG_KEPT,
      .letter = 'n' },
    { "allowed-bad", OPTION_PERCENT, "PERCENT",
      "the commit is good if at most this share of iterations is bad", "0", .traits = FLAG_KEPT },
    { "git-clean", OPTION_SWITCH,
      .help = "hard-reset the checkout and clear untracked files, before and after" },
    { "sweep", OPTION_TEXT, "VAR START STOP STEP",
      "give VAR each value in turn, or those of VAR=A,B,C; -n counts them all",
      .traits = FLAG_REPEATED | FLAG_KEPT | FLAG_OR_LIST },
    { "worktrees", OPTION_SWITCH,
      .help = "give each worker a copy of the checkout (default: when several of them build)",
      .traits = FLAG_KEPT },
    { "mix-commits", OPTION_SWITCH, .help = "resume a report that another commit began" },
    { "dry-run", OPTION_SWITCH, .help = "check everything, print the resolved steps, run nothing" },
    { 0 },
};

static const Option *const flags[] = {
    run_flags,     baseline_flags, condition_flags, metric_flags,      smallest_change_flags,
    measure_flags, pipeline_flags, session_flags,   case_format_flags, NULL
};

static int print_answer(const Report *report, const json_t *options, json_t *overrides,
                        const Args *args, GError **error)
{
    static const AnswerExport exports[] = { { "csv", run_csv }, { "junit", run_junit }, { 0 } };
    static const AnswerFormats formats = { run_view, run_json, .has_page = true, .exports = exports,
                                           .ending = run_view_ending };
    g_autoptr(RunAnswer) answer = run_prepare_answer(report, options, overrides, args, error);
    return answer && answer_write_tested(report, answer, &formats, args, error)
               ? verdict_status(answer->verdict)
               : STATUS_ERROR;
}

static int show(const Report *report, const Args *args, GError **error)
{
    return print_answer(report, args->options, json_object_get(args->options, "option"), args,
                        error);
}

static json_t *dry_run_json(const void *settings)
{
    json_t *json = json_pack("{si}", "schema", 1);
    json_object_update(json, (json_t *)settings);
    return json;
}

static int dry_run(const Session *session, const Args *args, GError **error)
{
    static const AnswerFormats formats = { .view = dry_run_view, .json = dry_run_json };
    return session_secrets_check(session, error) &&
                   answer_write(session->settings, &formats, args, error)
               ? STATUS_GOOD
               : STATUS_ERROR;
}

static int conclude(Session *session, LoopEnd end, const Args *args, GError **error)
{
    g_autoptr(Report) report = session_end(session, error);
    int status = report ? print_answer(report, NULL, session->view, args, error) : STATUS_ERROR;
    if (status == STATUS_ERROR)
        return status;
    g_autofree char *command = session_resume_command(session);
    if (end == LOOP_YIELDED || end == LOOP_ABORTED)
        console_notice(
            "%s: %s", end == LOOP_YIELDED ? "yielded. To go on" : "aborted. Once that is put right",
            command);
    if (end == LOOP_ABORTED)
        return STATUS_ABORT;
    return end == LOOP_YIELDED ? STATUS_YIELD : status;
}

static int run(const Args *args, GError **error)
{
    SessionRequest request = { .kind = "run",
                               .flags = flags,
                               .given = args->given,
                               .command = (const char *const *)args->command,
                               .is_about_head = true,
                               .allows_other = json_get_bool(args->given, "mix-commits"),
                               .echo = true };
    g_autoptr(Session) session = session_open(&request, error);
    if (!session || !baseline_attach(session, args->given, error))
        return STATUS_ERROR;
    if (json_get_bool(args->given, "dry-run"))
        return dry_run(session, args, error);
    g_autofree char *program = args->command ? g_find_program_in_path(args->command[0]) : NULL;
    if (args->command && !program && !session->resumed) {
        error_set(error, "command not found, or not executable: %s", args->command[0]);
        return STATUS_ERROR;
    }
    LoopEnd end = repeat_run(session, error);
    return end == LOOP_FAILED ? STATUS_ERROR : conclude(session, end, args, error);
}

const Command command_run = {
    .name = "run",
    .summary = "How often does this commit fail?",
    .details = "Runs the steps again and again in this folder, keeps each iteration in a report,"
               " and prints the failure rate. Without -n it runs until --timeout or Ctrl-C.",
    .page = "commands",
    .takes_command = true,
    .flags = flags,
    .exits = "0 good, 1 bad, 125 untestable, 252 yield, 253 abort",
    .example = "bisector run --steps steps.yml -n 40\n"
               "bisector run --resume -n 80\n"
               "bisector run -n 100 -- ./flaky-test --fast",
    .rank = 1,
    .run = run,
    .show = show,
};
