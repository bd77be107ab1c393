#include "src/cli/command.h"
#include "reports/count/logs.h"
#include "src/base/console.h"
#include "src/base/error.h"
#include "src/cli/ends.h"
#include "src/engine/search_driver.h"
#include "src/questions/transitions/driver.h"
#include "src/questions/transitions/export.h"
#include "src/questions/transitions/view.h"
#include "src/space/commits.h"
#include "src/space/patch_flags.h"

static const Option search_flags[] = {
    { "all", OPTION_SWITCH, .help = "visit every commit", .traits = FLAG_KEPT },
    { "sample", OPTION_COUNT, "N",
      "probe N commits in stretches whose ends agree (0; with --rates, 15)", .traits = FLAG_KEPT },
    { "rates", OPTION_SWITCH, .help = "find the changes of a noisy test's failure rate instead",
      .traits = FLAG_KEPT },
    { 0 },
};

static const Option output_flags[] = {
    { "file", OPTION_TEXT, "PATH", "a target: the command gets it for {}, last, or as $BISECT_FILE",
      .traits = FLAG_KEPT | FLAG_REPEATED },
    { "files-from", OPTION_TEXT, "LIST", "the same for each line of a file", .traits = FLAG_KEPT },
    { "build", OPTION_CHOICE, BUILD_PARTS, "compare that part of the build's output; run no test",
      .traits = FLAG_KEPT },
    { "mask", OPTION_REGEX, "REGEX", "also hide what matches",
      .traits = FLAG_KEPT | FLAG_REPEATED },
    { "repeat", OPTION_POSITIVE, "N", "run each commit visited at least N times",
      .traits = FLAG_KEPT },
    { "descend", OPTION_SWITCH, .help = "search the branch of each merge that changed the output",
      .traits = FLAG_KEPT },
    { "export-outputs", OPTION_TEXT, "DIR",
      .help = "write each target's output at each commit visited" },
    { 0 },
};

static const Option rate_flags[] = {
    { "alpha", OPTION_ALPHA, "PERCENT", "--rates: accepted risk of naming a wrong commit", "5",
      .traits = FLAG_KEPT },
    { "smallest-change", OPTION_CHANGE, "PERCENT", "--rates: look for changes at least this large",
      "20", .traits = FLAG_KEPT },
    { "max-runs", OPTION_LIMIT, "N", "--rates: stop once the report holds this many runs",
      .traits = FLAG_KEPT },
    { "case", OPTION_TEXT, "GLOB", "--rates: follow just these test cases or steps",
      .traits = FLAG_KEPT },
    { "match", OPTION_REGEX, "REGEX", "--rates: count only failures whose log has this signature",
      .traits = FLAG_KEPT },
    { 0 },
};

static const Option *const flags[] = {
    search_flags,     output_flags,      rate_flags,  cost_flags,
    kept_build_flags, workplace_flags,   patch_flags, pipeline_flags,
    session_flags,    page_format_flags, NULL
};

/* These say what is being asked, so a resumed search cannot change them. */
static const char *const question_flags[] = { "rates", "build", "descend",   "case",
                                              "match", "file",  "files-from" };

static const AnswerFormats formats = { transitions_view, transitions_answer_to_json,
                                       .has_page = true };

static int show_answer(const Report *report, json_t *overrides, const Args *args, GError **error)
{
    g_autoptr(Selection) selection = selection_new(report, NULL, overrides, error);
    const char *dir = json_get_text(args->options, "export-outputs");
    g_autoptr(TransitionsAnswer) answer = selection && logs_export(report, selection, error)
                                              ? transitions_answer_read(report, dir != NULL, error)
                                              : NULL;
    if (!answer || (dir && !outputs_export(answer->state->outputs, dir, error)) ||
        !answer_write(answer, &formats, args, error))
        return STATUS_ERROR;
    return answer->all_located ? STATUS_GOOD : STATUS_UNTESTABLE;
}

static int show(const Report *report, const Args *args, GError **error)
{
    return show_answer(report, json_object_get(args->options, "option"), args, error);
}

static bool refuse_flags(const Option *table, const Args *args, const char *why, GError **error)
{
    for (const Option *flag = table; flag->name; flag++)
        if (json_object_get(args->given, flag->name))
            return fail(error, "--%s %s", flag->name, why);
    return true;
}

static bool check_flags(const Session *session, const Args *args, GError **error)
{
    bool rates = json_get_bool(session->header, "rates");
    if (rates && !refuse_flags(output_flags, args, "does not go with --rates", error))
        return false;
    if (!rates && !(refuse_flags(rate_flags, args, "needs --rates", error) &&
                    refuse_flags(cost_flags, args, "needs --rates", error)))
        return false;
    if (json_get_limit(args->given, "max-runs") == 0)
        return fail(error, "--max-runs: expected at least 1, or inf");
    if (!rates && json_get_bool(session->options, "early-bailout"))
        return fail(error, "--early-bailout would hide the output of later steps");
    if (json_get_text(session->header, "build") && json_get_bool(session->options, "in-place"))
        return fail(error, "--build deletes untracked files before each build, so it does not go "
                           "with --in-place");
    return true;
}

static Session *open_session(const Args *args, GError **error)
{
    g_autoptr(json_t) identity = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(question_flags); i++)
        json_object_set(identity, question_flags[i],
                        json_object_get(args->given, question_flags[i]));
    SessionRequest request = { .kind = "transitions",
                               .flags = flags,
                               .given = args->given,
                               .command = (const char *const *)args->command,
                               .identity = identity };
    return ends_open_session(args, &request, error);
}

static int run(const Args *args, GError **error)
{
    g_autoptr(Session) session = open_session(args, error);
    if (!session || !check_flags(session, args, error))
        return STATUS_ERROR;
    LoopEnd end = transitions_run(session, error);
    g_autoptr(Report) report = end == LOOP_FAILED ? NULL : session_end(session, error);
    int status = report ? show_answer(report, session->view, args, error) : STATUS_ERROR;
    if (end == LOOP_ABORTED)
        console_notice("the lab keeps failing, so the search has stopped");
    return end == LOOP_YIELDED && status == STATUS_UNTESTABLE ? STATUS_YIELD : status;
}

const Command command_transitions = {
    .name = "transitions",
    .summary = "At which commits did the output change?",
    .operands = "OLD NEW",
    .most_operands = 2,
    .takes_command = true,
    .flags = flags,
    .exits = "0 all located, 125 some not",
    .example = "bisector transitions v1.0 HEAD --steps steps.yml\n"
               "bisector transitions v1.0 HEAD --file t/io.t --file t/re.t -- prove -v\n"
               "bisector transitions v1.0 HEAD --build warnings --jobs 4 -- make\n"
               "bisector transitions v1.0 HEAD --rates -- ./flaky-test",
    .rank = 5,
    .run = run,
    .show = show,
};
