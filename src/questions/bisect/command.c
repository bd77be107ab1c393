#include "reports/file/store.h"
#include "src/base/error.h"
#include "src/base/parse.h"
#include "src/cli/ends.h"
#include "src/cli/ends_versions.h"
#include "src/engine/search_driver.h"
#include "src/engine/session_patches.h"
#include "src/model/metric.h"
#include "src/questions/bisect/driver.h"
#include "src/questions/bisect/driver_manual.h"
#include "src/questions/bisect/driver_range.h"
#include "src/questions/bisect/view.h"
#include "src/questions/provoke/command_first.h"
#include "src/questions/shared/levels/driver.h"
#include "src/questions/shared/levels/state.h"
#include "src/questions/shared/stored/earlier.h"
#include "src/questions/shared/tested.h"
#include "src/space/commits.h"
#include "src/space/location.h"
#include "src/space/patch_flags.h"

static const Option search_flags[] = {
    { "confidence", OPTION_CUSTOM, "PERCENT", "how sure to be before naming a commit", "95",
      FLAG_KEPT, .parse = confidence_parse },
    { "max-runs", OPTION_LIMIT, "N", "stop once the report holds this many runs",
      .traits = FLAG_KEPT },
    { "smallest-change", OPTION_CHANGE, "PERCENT",
      "say \"no change\" once a change as large as from 0 to this rate is ruled out", "2",
      .traits = FLAG_KEPT },
    { "check-ends", OPTION_SWITCH, .help = "run both ends afterwards, to look for a second change",
      .traits = FLAG_KEPT },
    { "revert", OPTION_SWITCH, .help = "afterwards, see whether reverting the culprit cures NEW",
      .traits = FLAG_KEPT },
    { "no-descend", OPTION_SWITCH,
      .help = "do not go on inside a submodule that the culprit moves" },
    { "times", OPTION_POSITIVE, "N", "for `record`: how many runs ended that way", "1",
      .letter = 'n' },
    { 0 },
};

/* These say what is being asked, so a resumed search cannot change them. */
static const Option question_flags[] = {
    { "match", OPTION_REGEX, "REGEX", "count only failures whose log matches",
      .traits = FLAG_KEPT },
    { "case", OPTION_TEXT, "GLOB", "follow just these test cases or steps", .traits = FLAG_KEPT },
    { "first-parent", OPTION_SWITCH, .help = "blame merges, and stay off side branches",
      .traits = FLAG_KEPT, .topic = TOPIC_COMMITS },
    { "path", OPTION_TEXT, "PATHSPEC", "look among the commits that change these paths",
      .traits = FLAG_KEPT | FLAG_REPEATED },
    { "weight-path", OPTION_TEXT, "PATHSPEC=N",
      "treat commits that change these paths as N times as likely",
      .traits = FLAG_KEPT | FLAG_REPEATED },
    { "weight-message", OPTION_TEXT, "REGEX=N", "the same for commits whose message matches",
      .traits = FLAG_KEPT | FLAG_REPEATED },
    { "manual", OPTION_SWITCH,
      .help = "run nothing: you test each commit that `next` names, and `record` the result",
      .traits = FLAG_KEPT, .topic = TOPIC_STEPS },
    { 0 },
};

static const Option *const flags[] = { end_flags,       version_flags,     search_flags,
                                       earlier_flags,   provoke_flags,     catalogue_flags,
                                       condition_flags, cost_flags,        question_flags,
                                       metric_flags,    measure_flags,     kept_build_flags,
                                       workplace_flags, patch_flags,       pipeline_flags,
                                       session_flags,   page_format_flags, NULL };

static int show(const Report *report, const Args *args, GError **error)
{
    static const AnswerFormats formats = { bisect_view, bisect_answer_to_json, .has_page = true };
    if (is_metric_search(report->header))
        return metric_search_show(report, args, error);
    g_autoptr(Bisection) bisection = bisection_new(report->records, report, 1, error);
    g_auto(BisectAnswer) answer = { 0 };
    if (!bisection || !bisect_answer_read(&answer, bisection_current(bisection), report, error) ||
        !answer_write_tested(report, &answer, &formats, args, error))
        return STATUS_ERROR;
    if (bisect_is_undecided(&answer))
        return STATUS_UNTESTABLE;
    return answer.outcome == BISECT_CULPRIT ? STATUS_GOOD : STATUS_BAD;
}

static int conclude(Session *session, const Args *args, GError **error)
{
    g_autoptr(Report) report = session_end(session, error);
    return report ? show(report, args, error) : STATUS_ERROR;
}

static SessionRequest request_for(const Args *args, json_t *given, json_t *identity, bool by_hand)
{
    return (SessionRequest){ .kind = "bisect",
                             .flags = flags,
                             .given = given,
                             .command = (const char *const *)args->command,
                             .identity = identity,
                             .without_pipeline = by_hand };
}

static bool check_runs_nothing(const Args *args, GError **error)
{
    if (json_object_get(args->given, "metric") || json_object_get(args->given, "measure"))
        return fail(error, "a search by hand runs nothing, so it measures nothing");
    if (json_get_bool(args->given, "revert"))
        return fail(error, "a search by hand runs nothing, so it cannot try --revert");
    return (!args->command && !json_object_get(args->given, "steps")) ||
           fail(error, "a search by hand runs nothing, so it takes no steps or command");
}

/* `next`, `record` and `undo` find the latest search by hand, or work on any that is named. */
static Session *reopen_session(const Args *args, GError **error)
{
    g_autoptr(json_t) given = json_copy(args->given);
    g_autoptr(json_t) identity = json_object();
    json_object_set_new(given, "resume", json_true());
    if (!json_object_get(given, "report"))
        json_object_set_new(identity, "manual", json_true());
    patches_add_identity(identity, given);
    SessionRequest request = request_for(args, given, identity, true);
    g_autoptr(Session) session =
        check_runs_nothing(args, error) ? session_open(&request, error) : NULL;
    if (!session)
        return NULL;
    if (is_metric_search(session->header))
        return fail_null(error, "%s follows a metric, so it takes no results by hand",
                         session->path);
    if (session->resumed)
        return session_patches_settle(session, given, error) ? g_steal_pointer(&session) : NULL;
    return fail_null(error,
                     "there is no search to go on with: start one with `bisector bisect OLD NEW "
                     "--manual`");
}

static int run_verb(const Args *args, GError **error)
{
    static const Reading results[] = { READING_PASS, READING_FAIL, READING_UNTESTABLE };
    const char *verb = args->operands[0];
    Observation seen = { .times = json_get_int(args->options, "times") };
    if (g_str_equal(verb, "record")) {
        int choice =
            parse_choice(args->operands[1] ? args->operands[1] : "", "pass|fail|skip", error);
        if (choice < 0)
            return STATUS_ERROR;
        seen.result = results[choice];
        seen.revision = args->operands[2];
    }
    g_autoptr(Session) session = reopen_session(args, error);
    if (!session)
        return STATUS_ERROR;
    bool done = false;
    if (g_str_equal(verb, "record"))
        done = bisect_manual_step(session, &seen, error);
    else if (g_str_equal(verb, "undo"))
        done = bisect_manual_undo(session, error);
    else
        done = bisect_manual_step(session, NULL, error);
    return done ? conclude(session, args, error) : STATUS_ERROR;
}

static json_t *identity_of(const Args *args, bool by_hand)
{
    json_t *identity = json_pack("{sb}", "manual", by_hand);
    for (const Option *flag = question_flags; flag->name; flag++)
        json_object_set(identity, flag->name, json_object_get(args->given, flag->name));
    json_object_set(identity, "metric", json_object_get(args->given, "metric"));
    return identity;
}

static bool check_flags(const Args *args, GError **error)
{
    if (!earlier_check_flags(args->given, (const char *[]){ "manual", "provoke", NULL }, error))
        return false;
    if (json_object_get(args->given, "times"))
        return fail(error, "--times is for `record`; to limit a search, give --max-runs");
    return json_get_limit(args->given, "max-runs") > 0 ||
           fail(error, "--max-runs: expected at least 1, or inf");
}

static bool is_by_hand(const Args *args)
{
    if (!json_get_bool(args->given, "resume") || args->operand_count || args->command ||
        json_object_get(args->given, "steps"))
        return json_get_bool(args->given, "manual");
    g_autofree char *store = current_store();
    g_autofree char *latest = store_latest(store, "bisect", NULL);
    const char *path = json_get_text_or(args->given, "report", latest);
    g_autoptr(json_t) header = path ? report_read_header(path, NULL) : NULL;
    return json_get_bool(args->given, "manual") || json_get_bool(header, "manual");
}

static int run_metric(Session *session, const Args *args, GError **error)
{
    MetricRequest request = { json_get_number(session->options, "confidence"), LEVEL_BISECT_SAMPLES,
                              bisect_store_map, bisect_walk_on };
    return metric_search_run(session, args, request, error);
}

static int run_search(const Args *args, GError **error)
{
    bool by_hand = is_by_hand(args);
    if (!check_flags(args, error) || (by_hand && !check_runs_nothing(args, error)))
        return STATUS_ERROR;
    g_autoptr(json_t) identity = identity_of(args, by_hand);
    SessionRequest request = request_for(args, args->given, identity, by_hand);
    g_autoptr(Session) session = ends_open_session(args, &request, error);
    const char *metric;
    if (!session || !metric_single(session->options, &metric, error))
        return STATUS_ERROR;
    int first = provoke_first(session, args, json_get_limit(session->options, "max-runs"), error);
    if (first != STATUS_GOOD)
        return first;
    if (is_metric_search(session->header))
        return run_metric(session, args, error);
    if (by_hand)
        return bisect_manual_step(session, NULL, error) ? conclude(session, args, error)
                                                        : STATUS_ERROR;
    LoopEnd end = bisect_run(session, error);
    int status = end == LOOP_FAILED ? STATUS_ERROR : conclude(session, args, error);
    return end == LOOP_YIELDED && status == STATUS_UNTESTABLE ? STATUS_YIELD : status;
}

static int run(const Args *args, GError **error)
{
    /* `bisect next main` is about a branch called next. */
    const char *first = args->operand_count ? args->operands[0] : "";
    bool is_verb =
        g_str_equal(first, "record") ||
        (args->operand_count == 1 && (g_str_equal(first, "next") || g_str_equal(first, "undo")));
    return is_verb ? run_verb(args, error) : run_search(args, error);
}

const Command command_bisect = {
    .name = "bisect",
    .summary = "Which commit changed the failure rate?",
    .details = "Tests commits from OLD to NEW in a private worktree, each as often as it needs "
               "to. It then confirms the likeliest one against its parent.",
    .page = "bisect",
    .operands = "[OLD [NEW]] | next | record pass|fail|skip [COMMIT] | undo",
    .most_operands = 3,
    .takes_command = true,
    .flags = flags,
    .exits = "0 culprit, 1 no change, 125 undecided",
    .example = "bisector bisect v6.1 HEAD --steps steps.yml\n"
               "bisector bisect main~200 main --match 'deadlock' -- make check\n"
               "bisector bisect --bad HEAD -- ./flaky-test\n"
               "bisector bisect v1.0 HEAD --metric time -- ./benchmark\n"
               "bisector bisect --versions releases.txt --steps steps.yml\n"
               "bisector bisect --resume --max-runs 500\n"
               "bisector bisect v1.0 v1.1 --manual",
    .rank = 4,
    .run = run,
    .show = show,
};
