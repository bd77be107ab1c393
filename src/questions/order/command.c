#include "src/cli/command.h"
#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/signals.h"
#include "src/questions/order/answer.h"
#include "src/questions/order/driver.h"
#include "src/questions/order/driver_first.h"
#include "src/questions/order/view.h"
#include "src/questions/shared/tested.h"

static const Option order_flags[] = {
    { "victim", OPTION_TEXT, "ID",
      .help =
          "the test to explain: its id, or a part (default: the first that fails, but not alone)" },
    { "all", OPTION_SWITCH, .help = "explain every test that fails", .traits = FLAG_KEPT },
    { "reset", OPTION_TEXT, "COMMAND", "run before each run, to undo what the tests leave behind",
      .traits = FLAG_KEPT },
    { "results", OPTION_TEXT, "FILE",
      "for any runner: COMMAND runs the ids in the file $BISECT_TESTS, or all if it is empty, and "
      "writes JUnit or TAP here",
      .traits = FLAG_KEPT },
    { "tests", OPTION_TEXT, "FILE",
      "ids in failing order, for any runner: COMMAND runs those in the file $BISECT_TESTS and "
      "exits with the victim's result",
      .traits = FLAG_KEPT },
    { "runner", OPTION_CHOICE,
      "minitest|rspec|pytest|unittest|gtest|go|cargo|ctest|junit|jest|vitest|results",
      "the runner behind the command (default: detected)", .traits = FLAG_KEPT },
    { "run-cost", OPTION_NUMBER, "N", "starting a run takes as long as N tests (default: measured)",
      .traits = FLAG_KEPT },
    { "test-timeout", OPTION_DURATION, "TIME",
      "a test, or with --tests a run, hangs after this long (default: 10 times the longest, at "
      "least 60s)",
      .traits = FLAG_KEPT },
    { "max-runs", OPTION_LIMIT, "N", "stop when the report holds this many runs", "2000",
      .traits = FLAG_KEPT },
    { "timeout", OPTION_DURATION, "TIME", "start no run after this long", .traits = FLAG_KEPT },
    { 0 },
};

static const Option *const flags[] = { order_flags, session_flags, page_format_flags, NULL };

static int print(const Report *report, const OrderAnswer *answer, const Args *args, GError **error)
{
    static const int statuses[] = { [ORDER_DEPENDENT] = STATUS_GOOD,
                                    [ORDER_INDEPENDENT] = STATUS_BAD,
                                    [ORDER_UNDECIDED] = STATUS_UNTESTABLE };
    static const AnswerFormats formats = { order_view, order_json, .has_page = true };
    return answer_write_tested(report, answer, &formats, args, error) ? statuses[answer->outcome]
                                                                      : STATUS_ERROR;
}

static int show(const Report *report, const Args *args, GError **error)
{
    g_auto(OrderAnswer) answer = { 0 };
    return order_answer(report, &answer, error) ? print(report, &answer, args, error)
                                                : STATUS_ERROR;
}

static bool add_command(const Args *args, json_t *identity, GError **error)
{
    const char *const *typed = (const char *const *)args->command;
    if (!typed)
        return true;
    g_auto(GStrv) argv =
        json_object_get(args->given, "tests") || json_object_get(args->given, "results")
            ? g_strdupv(args->command)
            : minitest_expand_command(typed, error);
    if (!argv)
        return false;
    for (char **word = argv; *word; word++)
        if (!g_utf8_validate(*word, -1, NULL))
            return fail(error, "the command is not UTF-8: %s", *word);
    g_autofree char *program = g_find_program_in_path(argv[0]);
    json_object_set_new(identity, "command", json_from_strv((const char *const *)argv));
    return program || fail(error, "command not found, or not executable: %s", argv[0]);
}

static bool add_list(const Args *args, json_t *identity, json_t **listed, GError **error)
{
    const char *path = json_get_text(args->given, "tests");
    const char *victim = json_get_text(args->given, "victim");
    if (victim && !*victim)
        return fail(error, "--victim: the id is empty");
    if (victim && json_get_bool(args->given, "all"))
        return fail(error, "give --victim or --all, not both");
    if (victim)
        json_object_set_new(identity, "victim", json_text(victim));
    if (!path)
        return true;
    if (!victim)
        return fail(error, "--tests needs --victim, the id of the test that fails");
    if (json_object_get(args->given, "runner") || json_object_get(args->given, "results"))
        return fail(error, "give --tests or %s, not both",
                    json_object_get(args->given, "runner") ? "--runner" : "--results");
    *listed = order_suite_from_list(path, victim, error);
    if (!*listed)
        return false;
    g_autofree char *text = json_serialise(*listed, 0);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA1, text, -1);
    json_object_set_new(identity, "list of tests", json_string(digest));
    return true;
}

static void tell_how_to_go_on(const Session *session, OrderStatus status)
{
    g_autofree char *command = session_resume_command(session);
    if (status == ORDER_UNTESTABLE)
        console_notice("the output is in %s. Once that is put right: %s", session->log_path,
                       command);
    else if (status == ORDER_SEARCHING && !signals_caught())
        console_notice("stopped at the limit of --max-runs or --timeout. To go on, add a higher "
                       "one to: %s",
                       command);
}

static int run(const Args *args, GError **error)
{
    g_autoptr(json_t) identity = json_object();
    g_autoptr(json_t) listed = NULL;
    if (!add_list(args, identity, &listed, error) || !add_command(args, identity, error))
        return STATUS_ERROR;
    SessionRequest request = { .kind = "order",
                               .flags = flags,
                               .given = args->given,
                               .identity = identity,
                               .is_about_head = true,
                               .without_pipeline = true };
    g_autoptr(Session) session = session_open(&request, error);
    if (!session || order_run(session, listed, error) == LOOP_FAILED)
        return STATUS_ERROR;
    g_autoptr(Report) report = session_end(session, error);
    g_auto(OrderAnswer) answer = { 0 };
    if (!report || !order_answer(report, &answer, error))
        return STATUS_ERROR;
    tell_how_to_go_on(session, victim_answer_at(&answer, 0)->found.status);
    return print(report, &answer, args, error);
}

const Command command_order = {
    .name = "order",
    .summary = "Which earlier tests make this test fail, or pass?",
    .details = "COMMAND runs a test suite in an order that makes a test fail. It is run again "
               "with fewer and fewer tests, until only those that matter are left.",
    .page = "order",
    .takes_command = true,
    .flags = flags,
    .exits = "0 found, 1 not order-dependent, 125 undecided",
    .example = "bisector order -- bundle exec rspec --seed 314\n"
               "bisector order --victim TestLogin -- go test -shuffle=314 ./...\n"
               "bisector order --tests order.txt --victim login -- ./run-listed-tests",
    .rank = 6,
    .run = run,
    .show = show,
};
