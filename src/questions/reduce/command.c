#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/engine/search_driver.h"
#include "src/engine/session_patches.h"
#include "src/model/condition.h"
#include "src/model/metric.h"
#include "src/questions/reduce/command_items.h"
#include "src/questions/reduce/driver.h"
#include "src/questions/reduce/view.h"
#include "src/questions/shared/levels/driver.h"
#include "src/questions/shared/tested.h"
#include "src/space/commits.h"

/* These say what is being asked, so a resumed search cannot change them. */
static const Option question_flags[] = {
    { "items", OPTION_TEXT, "FILE",
      .help = "choose among its lines; steps find the chosen ones in the file $BISECT_ITEMS" },
    { "config", OPTION_TEXT, "GOOD BAD",
      .help = "choose among the options that differ; the mixed file is $BISECT_CONFIG" },
    { "hunks", OPTION_TEXT, "REV",
      .help =
          "choose among the hunks of a commit, of OLD..NEW, or with '.' of the uncommitted diff" },
    { "match", OPTION_REGEX, "REGEX", "count only failures whose log matches",
      .traits = FLAG_KEPT },
    { "case", OPTION_TEXT, "GLOB", "follow just these test cases or steps", .traits = FLAG_KEPT },
    { 0 },
};

static const Option search_flags[] = {
    { "output", OPTION_TEXT, "FILE", .help = "write the lines, configuration or patch found here" },
    { "built-config", OPTION_TEXT, "PATH", "where the build leaves the options that it really used",
      ".config", .traits = FLAG_KEPT },
    { "confidence", OPTION_CUSTOM, "PERCENT", "how sure to be that each item named is needed", "95",
      FLAG_KEPT, .parse = confidence_parse },
    { "max-runs", OPTION_LIMIT, "N", "stop once the report holds this many runs",
      .traits = FLAG_KEPT },
    { "smallest-change", OPTION_CHANGE, "PERCENT",
      "say \"independent\" once a change this large is ruled out (default: 5 for a rate, 2 for a "
      "metric)",
      .traits = FLAG_KEPT },
    { 0 },
};

static const Option *const flags[] = { question_flags,  search_flags,      metric_flags,
                                       measure_flags,   cost_flags,        kept_build_flags,
                                       workplace_flags, pipeline_flags,    session_flags,
                                       condition_flags, page_format_flags, NULL };

/* For hunks it is the patch that the answer shows. Else it is the file that made the steps fail. */
static bool write_output(const ReduceAnswer *answer, const Items *items, const char *path,
                         GError **error)
{
    const SubsetFindings *found = &answer->found;
    if (!path || answer->outcome != REDUCE_FOUND)
        return true;
    g_autoptr(GString) text = g_string_new(NULL);
    items->write(items,
                 items->kind == ITEMS_HUNKS ? found->smallest
                                            : subset_at(answer->state->strategy, found->point),
                 text);
    return make_parent_dirs(path, error) && file_write(path, text->str, text->len, error);
}

static int print_answer(const Report *report, const ReduceAnswer *answer, const Args *args,
                        GError **error)
{
    static const AnswerFormats formats = { reduce_view, reduce_answer_to_json, .has_page = true };
    static const int statuses[] = { STATUS_GOOD, STATUS_BAD, STATUS_UNTESTABLE };
    return answer_write_tested(report, answer, &formats, args, error) ? statuses[answer->outcome]
                                                                      : STATUS_ERROR;
}

static int show(const Report *report, const Args *args, GError **error)
{
    g_auto(ReduceAnswer) answer = { 0 };
    return reduce_answer_read(&answer, report, error) ? print_answer(report, &answer, args, error)
                                                      : STATUS_ERROR;
}

static int conclude(Session *session, const Items *items, const Args *args, GError **error)
{
    g_autoptr(Report) report = session_end(session, error);
    g_auto(ReduceAnswer) answer = { 0 };
    int status = report && reduce_answer_read(&answer, report, error)
                     ? print_answer(report, &answer, args, error)
                     : STATUS_ERROR;
    return status != STATUS_ERROR &&
                   write_output(&answer, items, json_get_text(args->given, "output"), error)
               ? status
               : STATUS_ERROR;
}

static json_t *identity_of(const Args *args)
{
    json_t *identity = json_object();
    for (const Option *flag = question_flags; flag->name; flag++)
        json_object_set(identity, flag->name, json_object_get(args->given, flag->name));
    for (const Option *flag = metric_flags; flag->name; flag++)
        json_object_set(identity, flag->name, json_object_get(args->given, flag->name));
    return identity;
}

static bool check_question(const Session *session, const Args *args, GError **error)
{
    const char *metric;
    if (!metric_single(session->options, &metric, error))
        return false;
    if (!json_get_limit(args->given, "max-runs"))
        return fail(error, "--max-runs: expected at least 1, or inf");
    if (metric)
        return metric_search_check(session, args->given, error);
    return pipeline_has_test(session->pipeline) ||
           fail(error, "%s has no test step, so there is no failure to follow",
                session->pipeline->source);
}

static int run(const Args *args, GError **error)
{
    g_autoptr(json_t) identity = identity_of(args);
    SessionRequest request = { .kind = "reduce",
                               .flags = flags,
                               .given = args->given,
                               .command = (const char *const *)args->command,
                               .identity = identity };
    g_autoptr(Session) session =
        reduce_check_source(args, error) ? session_open(&request, error) : NULL;
    if (!session || !check_question(session, args, error) ||
        !session_patches_settle(session, args->given, error))
        return STATUS_ERROR;
    g_autoptr(Items) items = reduce_load_items(session, args, error);
    LoopEnd end = items ? reduce_run(session, items, error) : LOOP_FAILED;
    int status = end == LOOP_FAILED ? STATUS_ERROR : conclude(session, items, args, error);
    if (end == LOOP_ABORTED)
        console_notice("the lab keeps failing, so the search has stopped");
    return end == LOOP_YIELDED && status == STATUS_UNTESTABLE ? STATUS_YIELD : status;
}

const Command command_reduce = {
    .name = "reduce",
    .summary = "Which options, flags or hunks does the failure need?",
    .details = "Runs the steps with subsets of the items, until only those that the failure "
               "needs are left.",
    .page = "reduce",
    .operands = "--items FILE | --config GOOD BAD | --hunks REV",
    .takes_command = true,
    .flags = flags,
    .exits = "0 found, 1 it does not depend on them, 125 undecided",
    .example = "bisector reduce --items flags.txt --steps steps.yml\n"
               "bisector reduce --config good.config bad.config --steps steps.yml --match 'BUG:'\n"
               "bisector reduce --hunks HEAD -- make check\n"
               "bisector reduce --hunks . --metric time -- ./benchmark",
    .rank = 10,
    .run = run,
    .show = show,
};
