#include "src/cli/command.h"
#include "src/base/error.h"
#include "src/questions/diverge/answer.h"
#include "src/questions/diverge/driver.h"
#include "src/questions/diverge/view.h"
#include "src/questions/shared/tested.h"

/* These say what is asked, so a resumed report must agree on them. */
static const Option question_flags[] = {
    { "function", OPTION_TEXT, "NAME[/ARITY]",
      "the function; OLD=NEW if renamed (default: all that changed)", .traits = FLAG_KEPT,
      .letter = 'f' },
    { "poi", OPTION_TEXT, "OLD=NEW",
      "pair two points, each [FILE:]LINE:NAME[:OCCURRENCE] (default: results and exceptions)",
      .traits = FLAG_KEPT | FLAG_REPEATED },
    { "types", OPTION_TEXT, "TYPE,...",
      "the arguments' types (default: those that the source declares)", .traits = FLAG_KEPT },
    { "define", OPTION_TEXT, "NAME=TYPE", "define a type, or replace one of the source's",
      .traits = FLAG_KEPT | FLAG_REPEATED },
    { "constructor", OPTION_TEXT, "NAME", "make the objects that it returns by calling it",
      .traits = FLAG_KEPT | FLAG_REPEATED },
    { "example", OPTION_TEXT, "VALUE,...", "start from a call with these arguments",
      .traits = FLAG_KEPT | FLAG_REPEATED },
    { "examples", OPTION_TEXT, "FOLDER", "start from each file there, as the first argument",
      .traits = FLAG_KEPT },
    { "from-tests", OPTION_TEXT, "COMMAND", "start from the calls that these Python tests make",
      .traits = FLAG_KEPT },
    { "seed", OPTION_COUNT, "N", "the same seed gives the same inputs", "1", .traits = FLAG_KEPT },
    { "compare", OPTION_CHOICE, "equal|less|greater|at-most|at-least",
      "how each new value must stand to the old one", "equal", .traits = FLAG_KEPT },
    { "tolerance", OPTION_NUMBER, "X", "floats this close, absolutely or relatively, are equal",
      "0", .traits = FLAG_KEPT },
    { "compare-with", OPTION_TEXT, "COMMAND",
      "gets the two traces as files; exits 0 if they agree, 1 if not", .traits = FLAG_KEPT },
    { "cflags", OPTION_TEXT, "FLAGS", "for the C compiler: more files, -I, -D, -l",
      .traits = FLAG_KEPT },
    { "adapter", OPTION_TEXT, "COMMAND", "trace another language", .traits = FLAG_KEPT },
    { 0 },
};

static const Option limit_flags[] = {
    { "time", OPTION_DURATION, "TIME", "search this long (default: 10s, unless --cases is given)",
      .traits = FLAG_KEPT },
    { "cases", OPTION_POSITIVE, "N",
      "try this many inputs (default: 10000, unless --time is given)", .traits = FLAG_KEPT,
      .letter = 'n' },
    { "call-timeout", OPTION_DURATION, "TIME", "a call that takes longer has timed out", "1s",
      .traits = FLAG_KEPT },
    { "memory", OPTION_POSITIVE, "MIB", "a version that takes more has crashed", "512",
      .traits = FLAG_KEPT },
    { 0 },
};

static const Option *const flags[] = { question_flags, limit_flags, session_flags,
                                       page_format_flags, NULL };

static int show(const Report *report, const Args *args, GError **error)
{
    static const AnswerFormats formats = { diverge_view, diverge_answer_to_json, .has_page = true };
    g_auto(DivergeAnswer) answer = diverge_answer(report);
    if (!answer_write_tested(report, &answer, &formats, args, error))
        return STATUS_ERROR;
    if (answer.outcome == DIVERGE_SAME || answer.outcome == DIVERGE_SAVED)
        return STATUS_GOOD;
    return answer.outcome == DIVERGE_MISMATCH ? STATUS_BAD : STATUS_UNTESTABLE;
}

static void copy_question(json_t *to, const json_t *options)
{
    for (const Option *flag = question_flags; flag->name; flag++) {
        g_autofree char *key = g_strconcat("--", flag->name, NULL);
        json_object_set(to, key, json_object_get(options, flag->name));
    }
}

/* A budget given on resume replaces the kept one whole, in cases or in time. */
static void drop_kept_budget(Session *session, const json_t *given)
{
    bool has_time = json_object_get(given, "time");
    if (has_time == !!json_object_get(given, "cases"))
        return;
    json_object_del(session->options, has_time ? "cases" : "time");
    json_object_del(json_object_get(session->settings, "options"), has_time ? "cases" : "time");
}

static int run(const Args *args, GError **error)
{
    g_autoptr(json_t) identity = json_object();
    copy_question(identity, args->given);
    if (args->operand_count)
        json_object_set_new(identity, "versions",
                            json_from_strv((const char *const *)args->operands));
    SessionRequest request = { .kind = "diverge",
                               .flags = flags,
                               .given = args->given,
                               .identity = identity,
                               .without_pipeline = true };
    g_autoptr(Session) session = session_open(&request, error);
    if (!session)
        return STATUS_ERROR;
    if (!json_is_string(json_array_get(json_object_get(session->header, "versions"), 0))) {
        error_set(error, "give OLD and NEW, each a source file, REVISION:PATH or a revision");
        return STATUS_ERROR;
    }
    copy_question(session->header, json_object_get(session->settings, "options"));
    drop_kept_budget(session, args->given);
    g_autoptr(Report) report = diverge_run(session, error) ? session_end(session, error) : NULL;
    return report ? show(report, args, error) : STATUS_ERROR;
}

const Command command_diverge = {
    .name = "diverge",
    .summary = "On which input do two versions of a function part ways?",
    .details = "OLD and NEW are source files, REV:PATH or revisions. It calls both versions with"
               " the same generated inputs, and shows a small one on which they differ.",
    .page = "diverge",
    .operands = "OLD [NEW]",
    .most_operands = 2,
    .flags = flags,
    .exits = "0 same traces, 1 mismatch, 125 a changed line was not tested, or no verdict",
    .example = "bisector diverge HEAD~1:src/crc.c src/crc.c --function crc16\n"
               "bisector diverge main HEAD\n"
               "bisector diverge old.erl new.erl --poi 12:Sum=15:Total --time 30s\n"
               "bisector diverge parse.py --report suite.xz\n"
               "bisector diverge suite.xz parse.py",
    .rank = 7,
    .run = run,
    .show = show,
};
