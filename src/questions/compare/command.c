#include "reports/count/metric_comparison.h"
#include "src/base/console.h"
#include "src/base/error.h"
#include "src/cli/ends.h"
#include "src/cli/side.h"
#include "src/engine/search_driver.h"
#include "src/model/condition.h"
#include "src/questions/compare/answer.h"
#include "src/questions/compare/driver.h"
#include "src/questions/compare/view.h"
#include "src/questions/provoke/command_first.h"
#include "src/questions/shared/comparison_export.h"
#include "src/questions/shared/tested.h"
#include "src/space/commits.h"
#include "src/space/patch_flags.h"

/* --provoke makes at most so many runs for each of -n. */
enum { PROVOKE_RUNS_EACH = 10, LEAST_PROVOKE_RUNS = 1000 };

static const Option comparison_flags[] = {
    { "alpha", OPTION_ALPHA, "ALPHA", "accepted chance of a false alarm", "5%",
      .traits = FLAG_KEPT },
    { "test", OPTION_CHOICE, TEST_NAMES, "the exact test", "fisher", .traits = FLAG_KEPT },
    { "correction", OPTION_CHOICE, CORRECTION_NAMES, "how to allow for testing many cases", "holm",
      .traits = FLAG_KEPT },
    { "non-significant", OPTION_SWITCH,
      .help = "also list the cases that did not change significantly", .traits = FLAG_KEPT },
    { "case", OPTION_TEXT, "GLOB", "compare just these cases",
      .traits = FLAG_REPEATED | FLAG_KEPT },
    { "remove-tag", OPTION_TEXT, "TAG", "drop [TAG=...] from the names of cases",
      .traits = FLAG_REPEATED | FLAG_KEPT },
    { "pool-boards", OPTION_SWITCH, .help = "ignore which board ran what", .traits = FLAG_KEPT },
    { 0 },
};

static const Option running_flags[] = {
    { "iterations", OPTION_POSITIVE, "N", "with steps or a command: run each revision N times",
      .traits = FLAG_KEPT, .letter = 'n' },
    { "block", OPTION_POSITIVE, "N",
      "make N runs before switching sides (default: up to half the square root of -n)",
      .traits = FLAG_KEPT },
    { 0 },
};

static const Option *const flags[] = {
    comparison_flags, metric_flags,     smallest_change_flags, measure_flags,
    running_flags,    provoke_flags,    catalogue_flags,       condition_flags,
    cost_flags,       kept_build_flags, workplace_flags,       patch_flags,
    pipeline_flags,   session_flags,    case_format_flags,     NULL
};

static void write_csv(const void *answer, GString *out)
{
    comparison_csv(out, ((const CompareAnswer *)answer)->comparison);
}

static void write_junit(const void *answer, GString *out)
{
    comparison_junit(out, ((const CompareAnswer *)answer)->comparison);
}

/* `report` is NULL unless `compare` ran the sides itself. */
static int print_answer(const Report *report, CompareAnswer *answer, const Args *args,
                        GError **error)
{
    static const AnswerExport exports[] = { { "csv", write_csv }, { "junit", write_junit }, { 0 } };
    static const AnswerFormats formats = { compare_view, compare_answer_to_json, .has_page = true,
                                           .exports = exports };
    compare_answer_name_filter(answer, args->options);
    if (!compare_answer_conclude(answer, error) ||
        (report && !compare_answer_read_lead(answer, report, error)))
        return STATUS_ERROR;
    char **steps = answer->sides[SIDE_NEW]->steps_given;
    bool is_written = report ? answer_write_tested(report, answer, &formats, args, error)
                             : answer_write_read("compare", steps, answer, &formats, args, error);
    return is_written ? verdict_status(compare_answer_verdict(answer)) : STATUS_ERROR;
}

static int show(const Report *report, const Args *args, GError **error)
{
    g_auto(StepFilter) filter = step_filter_from_options(args->options);
    g_auto(CompareAnswer) answer = compare_answer_begin(report_options(report));
    if (!json_object_get(args->given, "resume")) /* which has kept them */
        compare_answer_choose_metrics(&answer, args->options);
    return compare_answer_read(&answer, report, &filter, error)
               ? print_answer(report, &answer, args, error)
               : STATUS_ERROR;
}

static int conclude(Session *session, LoopEnd end, const Args *args, GError **error)
{
    g_autoptr(Report) report = session_end(session, error);
    int status = report ? show(report, args, error) : STATUS_ERROR;
    if (status == STATUS_ERROR || (end != LOOP_YIELDED && end != LOOP_ABORTED))
        return status;
    if (end == LOOP_ABORTED &&
        status == verdict_status(VERDICT_BAD)) /* the aborts follow the commit */
        return status;
    g_autofree char *command = session_resume_command(session);
    console_notice("%s. To go on: %s", end == LOOP_YIELDED ? "yielded" : "too many lab faults",
                   command);
    return end == LOOP_YIELDED ? STATUS_YIELD : STATUS_ABORT;
}

static int run_revisions(const Args *args, GError **error)
{
    g_autoptr(json_t) identity = json_object();
    SessionRequest request = { .kind = "compare",
                               .flags = flags,
                               .given = args->given,
                               .command = (const char *const *)args->command,
                               .identity = identity };
    g_autoptr(Session) session = ends_open_session(args, &request, error);
    if (!session || !metric_flags_check(session->options, error))
        return STATUS_ERROR;
    if (!json_get_int(session->options, "iterations")) {
        error_set(error,
                  "give -n N, the runs of each revision; `bisector plan` helps to choose it");
        return STATUS_ERROR;
    }
    uint64_t runs = MIN(json_get_int(session->options, "iterations"), G_MAXINT32);
    int first =
        provoke_first(session, args, MAX(PROVOKE_RUNS_EACH * runs, LEAST_PROVOKE_RUNS), error);
    if (first != STATUS_GOOD)
        return first;
    LoopEnd end = alternate_run(session, error);
    return end == LOOP_FAILED ? STATUS_ERROR : conclude(session, end, args, error);
}

/* Counts are those of the other side's only case. */
static Sample *load_counts(const char *text, const Sample *other, const PairingOptions *options,
                           GError **error)
{
    g_autoptr(Pairing) pairing = other ? pairing_new(other, other, options) : NULL;
    unsigned cases = pairing ? pairing->pairs->len : 0;
    if (cases <= 1)
        return side_of_counts(text, cases ? ((Pair *)pairing->pairs->pdata[0])->name : "test",
                              error);
    return fail_null(error, "counts stand for one case, but %s has %u; choose one with --case",
                     other->name, cases);
}

/* Old is read first, so an iteration that both sides hold counts as old. */
static bool load_sides(CompareAnswer *answer, char **texts, const StepFilter *filter,
                       GError **error)
{
    Sample **sides = answer->sides;
    g_autoptr(IdSet) seen = id_set_new();
    g_autoptr(json_t) steps = side_steps(texts[1]);
    steps = steps ? steps : side_steps(texts[0]);
    SideRequest request = { filter, seen, steps, answer->metrics };
    if (answer->metrics && (side_is_counts(texts[0]) || side_is_counts(texts[1])))
        return fail(error, "counts hold no measurements, so --metric cannot judge them");
    for (int i = 0; i < 2; i++)
        if (!side_is_counts(texts[i]) && !(sides[i] = side_load(texts[i], &request, error)))
            return false;
    for (int i = 0; i < 2; i++)
        if (!sides[i] &&
            !(sides[i] = load_counts(texts[i], sides[!i], &answer->options.pairing, error)))
            return false;
    for (int i = 0; i < 2; i++)
        if (sides[i]->condition && !g_str_equal(sides[i]->condition, CONDITION_PLAIN))
            sample_note(sides[i], "%s ran under --condition %s.", sides[i]->name,
                        sides[i]->condition);
    return sample_check_condition(sides[0], sides[1]->condition, error) &&
           samples_check_filter(sides[0], sides[1], filter, error);
}

static bool check_reading_arguments(const Args *args, GError **error)
{
    const Option *const tables[] = { measure_flags,    running_flags,   provoke_flags,
                                     catalogue_flags,  condition_flags, cost_flags,
                                     kept_build_flags, workplace_flags, patch_flags,
                                     pipeline_flags,   session_flags,   NULL };
    const char *const also_for_reading[] = { "skip", "only", "quiet", NULL };
    const Option *flag;
    for (size_t i = 0; (flag = option_at(tables, i)); i++)
        if (json_object_get(args->given, flag->name) &&
            !g_strv_contains(also_for_reading, flag->name))
            return fail(error, "--%s is for running the revisions: give --steps FILE or -- COMMAND",
                        flag->name);
    return args->operand_count == 2 || fail(error, "compare takes OLD and NEW: reports, result "
                                                   "files, revisions, or counts such as 3/40");
}

static int run(const Args *args, GError **error)
{
    if (args->command || json_object_get(args->given, "steps") ||
        json_object_get(args->given, "inline") || json_get_bool(args->given, "resume"))
        return run_revisions(args, error);
    g_auto(StepFilter) filter = step_filter_from_options(args->options);
    g_auto(CompareAnswer) answer = compare_answer_begin(args->options);
    if (!check_reading_arguments(args, error) || !metric_flags_check(args->options, error) ||
        !load_sides(&answer, args->operands, &filter, error))
        return STATUS_ERROR;
    return print_answer(NULL, &answer, args, error);
}

const Command command_compare = {
    .name = "compare",
    .summary = "Did failure rates or measurements change significantly?",
    .details = "OLD and NEW are reports, result files, folders, counts such as 2/200, or "
               "revisions that have reports in the store. If you give steps or a command, it "
               "runs both revisions itself, in a random order.",
    .page = "compare",
    .operands = "OLD NEW",
    .most_operands = 2,
    .takes_command = true,
    .flags = flags,
    .exits = "0 no regression, 1 regression, 125 it could not have seen one",
    .example = "bisector compare old.xz new.xz\n"
               "bisector compare v6.1 HEAD --format markdown\n"
               "bisector compare main HEAD --steps steps.yml -n 100\n"
               "bisector compare main HEAD -n 20 --metric time -- ./bench\n"
               "bisector compare 2/200 20/200",
    .rank = 3,
    .run = run,
    .show = show,
};
