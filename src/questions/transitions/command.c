#include "src/cli/command.h"
#include "reports/count/logs.h"
#include "src/base/console.h"
#include "src/base/error.h"
#include "src/cli/ends.h"
#include "src/cli/ends_versions.h"
#include "src/engine/search_driver.h"
#include "src/model/metric.h"
#include "src/questions/shared/levels/driver.h"
#include "src/questions/shared/levels/state.h"
#include "src/questions/shared/stored/earlier.h"
#include "src/questions/shared/tested.h"
#include "src/questions/transitions/driver.h"
#include "src/questions/transitions/driver_setup.h"
#include "src/questions/transitions/export.h"
#include "src/questions/transitions/view.h"
#include "src/space/commits.h"
#include "src/space/patch_flags.h"

static const Option search_flags[] = {
    { "all", OPTION_SWITCH, .help = "visit every commit", .traits = FLAG_KEPT },
    { "sample", OPTION_COUNT, "N",
      "also test N commits between those that agree (default: 0; with --rates or --metric, 15)",
      .traits = FLAG_KEPT },
    { "rates", OPTION_SWITCH, .help = "find the changes of a noisy test's failure rate instead",
      .traits = FLAG_KEPT },
    { 0 },
};

static const Option output_flags[] = {
    { "file", OPTION_TEXT, "PATH",
      "follow this file's output separately; the command gets it for {}, as its last argument, or "
      "in $BISECT_FILE",
      .traits = FLAG_KEPT | FLAG_REPEATED },
    { "files-from", OPTION_TEXT, "LIST", "the same for each line of a file", .traits = FLAG_KEPT },
    { "build", OPTION_CHOICE, BUILD_PARTS, "compare that part of the build's output; run no test",
      .traits = FLAG_KEPT },
    { "mask", OPTION_REGEX, "REGEX", "ignore the parts of the output that match",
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
    { "alpha", OPTION_ALPHA, "PERCENT", "--rates, --metric: accepted risk of naming a wrong commit",
      "5", .traits = FLAG_KEPT },
    { "smallest-change", OPTION_CHANGE, "PERCENT",
      "--rates, --metric: look for changes at least this large", "20", .traits = FLAG_KEPT },
    { "max-runs", OPTION_LIMIT, "N", "--rates, --metric: stop once the report holds this many runs",
      .traits = FLAG_KEPT },
    { "case", OPTION_TEXT, "GLOB", "--rates, --metric: follow just these test cases or steps",
      .traits = FLAG_KEPT },
    { "match", OPTION_REGEX, "REGEX", "--rates: count only failures whose log matches",
      .traits = FLAG_KEPT },
    { 0 },
};

static const Option *const flags[] = { version_flags,   search_flags,      output_flags,
                                       rate_flags,      earlier_flags,     metric_flags,
                                       measure_flags,   cost_flags,        kept_build_flags,
                                       workplace_flags, patch_flags,       pipeline_flags,
                                       session_flags,   page_format_flags, NULL };

/* These say what is being asked, so a resumed search cannot change them. */
static const char *const question_flags[] = { "rates", "build", "descend",    "case",
                                              "match", "file",  "files-from", "metric" };

static const AnswerFormats formats = { transitions_view, transitions_answer_to_json,
                                       .has_page = true };

static int show_answer(const Report *report, json_t *overrides, const Args *args, GError **error)
{
    g_autoptr(Selection) selection = selection_new(report, NULL, overrides, error);
    const char *dir = json_get_text(args->options, "export-outputs");
    if (is_metric_search(report->header))
        return selection && logs_export(report, selection, error)
                   ? metric_search_show(report, args, error)
                   : STATUS_ERROR;
    g_autoptr(TransitionsAnswer) answer = selection && logs_export(report, selection, error)
                                              ? transitions_answer_read(report, dir != NULL, error)
                                              : NULL;
    if (!answer || (dir && !outputs_export(answer->state->outputs, dir, error)) ||
        !answer_write_tested(report, answer, &formats, args, error))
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
    const char *metric;
    if (!metric_single(session->options, &metric, error))
        return false;
    if ((rates || metric) &&
        !refuse_flags(output_flags, args,
                      metric ? "does not go with --metric" : "does not go with --rates", error))
        return false;
    if (rates && metric)
        return fail(error, "--rates does not go with --metric");
    rates |= metric != NULL;
    if (!rates && !(refuse_flags(rate_flags, args, "needs --rates", error) &&
                    refuse_flags(cost_flags, args, "needs --rates", error) &&
                    refuse_flags(earlier_flags, args, "needs --rates", error)))
        return false;
    if (!earlier_check_flags(args->given, (const char *[]){ "all", NULL }, error))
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

static bool store_map(Session *session, Space *space, json_t *records G_GNUC_UNUSED, GError **error)
{
    return transitions_store_map(session, space, error);
}

static int run_metric(Session *session, const Args *args, GError **error)
{
    const json_t *options = session->options;
    MetricRequest request = { 1 - json_get_number(options, "alpha"), LEVEL_TRANSITIONS_SAMPLES,
                              store_map, NULL };
    if (json_get_bool(options, "all"))
        request.samples = G_MAXINT32;
    else if (json_object_get(options, "sample"))
        request.samples = json_get_int(options, "sample");
    return metric_search_run(session, args, request, error);
}

static int run(const Args *args, GError **error)
{
    g_autoptr(Session) session = open_session(args, error);
    if (!session || !check_flags(session, args, error))
        return STATUS_ERROR;
    if (is_metric_search(session->header))
        return run_metric(session, args, error);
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
    .details = "Finds each commit from OLD to NEW at which the steps' output changed. With "
               "--rates or --metric, it finds each change of a failure rate or a measurement.",
    .page = "transitions",
    .operands = "[OLD [NEW]]",
    .most_operands = 2,
    .takes_command = true,
    .flags = flags,
    .exits = "0 all located, 125 some not",
    .example = "bisector transitions v1.0 HEAD --steps steps.yml\n"
               "bisector transitions v1.0 HEAD --file t/io.t --file t/re.t -- prove -v\n"
               "bisector transitions v1.0 HEAD --build warnings --jobs 4 -- make\n"
               "bisector transitions v1.0 HEAD --rates -- ./flaky-test\n"
               "bisector transitions v1.0 HEAD --metric time -- ./benchmark",
    .rank = 5,
    .run = run,
    .show = show,
};
