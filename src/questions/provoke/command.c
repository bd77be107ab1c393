#include "src/base/clock.h"
#include "src/base/console.h"
#include "src/base/error.h"
#include "src/cli/ends.h"
#include "src/engine/session_patches.h"
#include "src/questions/provoke/answer.h"
#include "src/questions/provoke/command_first.h"
#include "src/questions/provoke/driver.h"
#include "src/questions/provoke/view.h"
#include "src/questions/shared/tested.h"
#include "src/space/commits.h"
#include "src/space/patch_flags.h"

/* Of a search's --timeout, the most that --provoke takes. */
static const double FIRST_SHARE = 1.0 / 3;

static const Option own_flags[] = {
    { "match", OPTION_REGEX, "REGEX", "count only failures whose log matches",
      .traits = FLAG_KEPT },
    { "case", OPTION_TEXT, "GLOB", "follow just these test cases or steps", .traits = FLAG_KEPT },
    { "max-runs", OPTION_LIMIT, "N", "stop once the report holds this many runs",
      .traits = FLAG_KEPT },
    { 0 },
};

static const Option *const flags[] = { own_flags,         catalogue_flags,
                                       workplace_flags,   patch_flags,
                                       pipeline_flags,    session_flags,
                                       page_format_flags, NULL };

const Option provoke_flags[] = {
    { "provoke", OPTION_SWITCH,
      .help = "first find the condition that best tells the ends apart, and test under it",
      .traits = FLAG_KEPT, .topic = TOPIC_CONDITIONS },
    { 0 },
};

static const AnswerFormats formats = { provoke_view, provoke_answer_to_json, .has_page = true };

static int show(const Report *report, const Args *args, GError **error)
{
    g_auto(ProvokeAnswer) answer = { 0 };
    if (!provoke_answer_read(&answer, report, error) ||
        !answer_write_tested(report, &answer, &formats, args, error))
        return STATUS_ERROR;
    return answer.outcome == PROVOKE_FOUND     ? STATUS_GOOD
           : answer.outcome == PROVOKE_NO_GAIN ? STATUS_BAD
                                               : STATUS_UNTESTABLE;
}

static bool check_one_end(const json_t *given, GError **error)
{
    const Option *flag;
    for (size_t i = 0;
         (flag = option_at((const Option *const[]){ workplace_flags, patch_flags, NULL }, i)); i++)
        if (json_object_get(given, flag->name))
            return fail(error, "--%s needs two revisions, OLD and NEW", flag->name);
    return true;
}

/* With no operands, --resume takes a report of either kind, so HEAD is checked afterwards. */
static Session *open_without_ends(const Args *args, const SessionRequest *request, GError **error)
{
    g_autoptr(Session) session = session_open(request, error);
    if (!session)
        return NULL;
    if (json_get_text(session->header, "old"))
        return session_patches_settle(session, args->given, error) ? g_steal_pointer(&session)
                                                                   : NULL;
    if (g_strcmp0(json_get_text(session->header, "commit"), session->location->commit) != 0)
        return fail_null(error, "%s was made at another commit; check that one out", session->path);
    g_autofree char *program = args->command ? g_find_program_in_path(args->command[0]) : NULL;
    if (args->command && !program)
        return fail_null(error, "command not found, or not executable: %s", args->command[0]);
    return check_one_end(args->given, error) ? g_steal_pointer(&session) : NULL;
}

static Session *open_session(const Args *args, GError **error)
{
    static const char *const question[] = { "match", "case", "try", "sweep" };
    g_autoptr(json_t) identity = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(question); i++)
        json_object_set(identity, question[i], json_object_get(args->given, question[i]));
    SessionRequest request = { .kind = "provoke",
                               .flags = flags,
                               .given = args->given,
                               .command = (const char *const *)args->command,
                               .identity = identity };
    return args->operand_count ? ends_open_session(args, &request, error)
                               : open_without_ends(args, &request, error);
}

static int run(const Args *args, GError **error)
{
    g_autoptr(Session) session = open_session(args, error);
    LoopEnd end = session ? provoke_run(session, error) : LOOP_FAILED;
    g_autoptr(Report) report = end == LOOP_FAILED ? NULL : session_end(session, error);
    int status = report ? show(report, args, error) : STATUS_ERROR;
    if (status != STATUS_UNTESTABLE)
        return status;
    return end == LOOP_YIELDED ? STATUS_YIELD : end == LOOP_ABORTED ? STATUS_ABORT : status;
}

/* Those of the search's flags that say how to run the test, and not where its report goes. */
static json_t *flags_for_first(const Session *search, const Args *args, uint64_t most_runs)
{
    static const char *const own[] = { "report", "overwrite", "log", "upload-report",
                                       "notify", "format",    NULL };
    json_t *given = json_object(), *value;
    const char *name;
    json_object_foreach (args->given, name, value)
        if (option_find(flags, name) && !g_strv_contains(own, name))
            json_object_set(given, name, value);
    const json_t *cases = json_object_get(given, "case"); /* `compare` takes several */
    if (json_array_size(cases) == 1)
        json_object_set(given, "case", json_array_get(cases, 0));
    else if (json_is_array(cases))
        json_object_del(given, "case");
    double timeout = json_get_number(search->options, "timeout");
    if (timeout > 0)
        json_object_set_new(given, "timeout", json_real(FIRST_SHARE * timeout));
    if (most_runs < G_MAXINT64)
        json_set_count(given, "max-runs", most_runs);
    return given;
}

static void hold_condition(Session *search, const ProvokeAnswer *answer)
{
    json_object_set_new(search->settings, "provoke_report", json_text(answer->report));
    if (answer->outcome == PROVOKE_UNCONFIRMED)
        console_notice("the failure under --condition %s prints nothing, and may be another bug; "
                       "give that flag to search for it anyway",
                       answer->best->text);
    if (answer->outcome != PROVOKE_FOUND) {
        console_notice("no condition was shown to help, so the tests run plain");
        return;
    }
    g_autoptr(json_t) text = json_text(answer->best->text);
    json_object_set(search->options, "condition", text);
    json_object_set(json_object_get(search->settings, "options"), "condition", text);
    console_notice("testing under --condition %s", answer->best->text);
}

/* Plain runs would find no change, although the ends differ. Only a bisection of a failure that
 * they do show is still worth making. */
static bool is_left_to_user(const Session *search, const ProvokeAnswer *answer)
{
    return answer->outcome == PROVOKE_UNCONFIRMED &&
           !(arm_total(answer->plain->arm).counts.failed &&
             g_strcmp0(json_get_text(search->header, "kind"), "bisect") == 0);
}

static int leave_to_user(const ProvokeAnswer *answer, const Args *args, GError **error)
{
    static const char *const lists_of_cases[] = { "csv", "junit", NULL };
    console_notice("the ends differ under a condition, but perhaps not by your bug; to go on "
                   "anyway, replace --provoke with --condition %s",
                   answer->best->text);
    return g_strv_contains(lists_of_cases, answer_format(args)) ||
                   answer_write(answer, &formats, args, error)
               ? STATUS_UNTESTABLE
               : STATUS_ERROR;
}

static bool check_first(const Session *search, const json_t *given, GError **error)
{
    bool provokes = json_get_bool(search->options, "provoke");
    if (!search->pipeline && (provokes || json_object_get(given, "condition")) && !search->resumed)
        return fail(error, "a search by hand runs nothing, so it cannot provoke");
    if ((provokes || json_object_get(given, "condition")) &&
        json_object_get(search->options, "metric"))
        return fail(error,
                    "--provoke and --condition are for failures, and would disturb --metric");
    if (search->resumed && provokes != json_get_bool(report_options(search->resumed), "provoke"))
        return fail(error, "%s began %s --provoke; changing that needs a new search", search->path,
                    provokes ? "without" : "with");
    if (provokes && !search->resumed && json_object_get(given, "condition"))
        return fail(error, "give --provoke to find a condition, or --condition to name one");
    for (const Option *flag = catalogue_flags; flag->name; flag++)
        if (!provokes && json_object_get(given, flag->name))
            return fail(error, "--%s needs --provoke", flag->name);
    return true;
}

int provoke_first(Session *search, const Args *args, uint64_t most_runs, GError **error)
{
    if (!check_first(search, args->given, error))
        return STATUS_ERROR;
    if (search->resumed || !json_get_bool(search->options, "provoke"))
        return STATUS_GOOD;
    int64_t start = g_get_monotonic_time();
    g_autoptr(json_t) given = flags_for_first(search, args, most_runs);
    Args first = *args;
    first.given = given;
    g_auto(GStrv) ends = json_to_strv(json_object_get(search->header, "names"));
    first.operands = ends;
    first.operand_count = g_strv_length(ends);
    g_autoptr(Session) session = open_session(&first, error);
    LoopEnd end = session ? provoke_run(session, error) : LOOP_FAILED;
    g_autoptr(Report) report = end == LOOP_FAILED ? NULL : session_end(session, error);
    g_auto(ProvokeAnswer) answer = { 0 };
    if (!report || !provoke_answer_read(&answer, report, error))
        return STATUS_ERROR;
    if (end > LOOP_TIMED_OUT) {
        console_notice("the search itself has not begun; to go on with both, repeat the command "
                       "with --resume");
        return end == LOOP_YIELDED   ? STATUS_YIELD
               : end == LOOP_ABORTED ? STATUS_ABORT
                                     : STATUS_UNTESTABLE;
    }
    if (is_left_to_user(search, &answer))
        return leave_to_user(&answer, args, error);
    hold_condition(search, &answer);
    double timeout = json_get_number(search->options, "timeout");
    if (timeout > 0)
        json_object_set_new(search->options, "timeout",
                            json_real(MAX(timeout - seconds_since(start), FIRST_SHARE * timeout)));
    return STATUS_GOOD;
}

const Command command_provoke = {
    .name = "provoke",
    .summary = "Under which conditions does this rare failure come fastest?",
    .details = "Runs the test under load, with pauses and in parallel copies, and names the "
               "condition that gives the most failures per second.",
    .page = "provoke",
    .operands = "[OLD NEW]",
    .most_operands = 2,
    .takes_command = true,
    .flags = flags,
    .exits = "0 found, 1 none beats the plain test, 125 the bug was not seen for sure",
    .example = "bisector provoke --timeout 1m -- ./flaky-test\n"
               "bisector provoke --steps steps.yml --sweep GOVERNOR=powersave,performance",
    .rank = 8,
    .run = run,
    .show = show,
};
