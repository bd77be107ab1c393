#include "src/questions/compare/command_running.h"

#include "reports/count/tally.h"
#include "src/base/console.h"
#include "src/base/error.h"
#include "src/cli/ends.h"
#include "src/questions/compare/command_shared.h"
#include "src/questions/compare/driver.h"
#include "src/space/workplaces.h"

#include <inttypes.h>

const Option compare_running_flags[] = {
    { "iterations", OPTION_POSITIVE, "N", "with a pipeline: run each revision N times",
      .traits = FLAG_KEPT, .letter = 'n' },
    { "block", OPTION_POSITIVE, "N", "runs of each revision per round (half the root of -n)",
      .traits = FLAG_KEPT },
    { 0 },
};

bool compare_is_running(const Args *args)
{
    return args->command || json_object_get(args->given, "steps") ||
           json_object_get(args->given, "inline") || json_get_bool(args->given, "resume");
}

bool compare_check_not_running(const Args *args, GError **error)
{
    const Option *const tables[] = { compare_running_flags, workplace_flags, pipeline_flags,
                                     session_flags, NULL };
    const char *const also_for_reading[] = { "skip", "only", "quiet", NULL };
    const Option *flag;
    for (size_t i = 0; (flag = option_at(tables, i)); i++)
        if (json_object_get(args->given, flag->name) &&
            !g_strv_contains(also_for_reading, flag->name))
            return fail(error, "--%s is for running the revisions: give --steps FILE or -- COMMAND",
                        flag->name);
    return true;
}

static Sample *read_side(const Report *report, size_t index, const StepFilter *filter,
                         GError **error)
{
    const char *commit = json_get_text_or(report->header, index ? "new" : "old", "");
    const char *name =
        json_string_value(json_array_get(json_object_get(report->header, "names"), index));
    g_autoptr(Sample) sample = sample_new(name ? name : commit, filter);
    if (!sample_add_report(sample, report, commit, NULL, error))
        return NULL;
    uint64_t wanted = json_get_int(report_options(report), "iterations");
    if (sample->iterations < wanted)
        sample_note(sample, "%s has had only %" PRIu64 " of its %" PRIu64 " iterations.",
                    sample->name, sample->iterations, wanted);
    return g_steal_pointer(&sample);
}

int compare_running_show(const Report *report, const Args *args, GError **error)
{
    g_auto(StepFilter) filter = step_filter_from_options(args->options);
    g_autoptr(Sample) old = read_side(report, 0, &filter, error);
    g_autoptr(Sample) new = old ? read_side(report, 1, &filter, error) : NULL;
    g_autoptr(Tally) tally = new ? tally_report(report, NULL, NULL, error) : NULL;
    int status =
        tally ? comparing_show(old, new, report_options(report), args, error) : STATUS_ERROR;
    bool ended_on_lab_faults = tally && tally->verdicts[VERDICT_ABORT] &&
                               MIN(old->iterations, new->iterations) <
                                   (uint64_t)json_get_int(report_options(report), "iterations");
    return ended_on_lab_faults && status != STATUS_ERROR ? STATUS_ABORT : status;
}

static int conclude(Session *session, LoopEnd end, const Args *args, GError **error)
{
    g_autoptr(Report) report = session_end(session, error);
    int status = report ? compare_running_show(report, args, error) : STATUS_ERROR;
    if (status == STATUS_ERROR || (end != LOOP_YIELDED && end != LOOP_ABORTED))
        return status;
    g_autofree char *command = session_resume_command(session);
    console_notice("%s. To go on: %s", end == LOOP_YIELDED ? "yielded" : "too many lab faults",
                   command);
    return end == LOOP_YIELDED ? STATUS_YIELD : STATUS_ABORT;
}

int compare_running(const Args *args, OptionTables flags, GError **error)
{
    g_autoptr(json_t) identity = json_object();
    SessionRequest request = { .kind = "compare",
                               .flags = flags,
                               .given = args->given,
                               .command = (const char *const *)args->command,
                               .identity = identity };
    g_autoptr(Session) session = ends_open_session(args, &request, error);
    if (!session)
        return STATUS_ERROR;
    if (!json_get_int(session->options, "iterations")) {
        error_set(error,
                  "give -n N, the runs of each revision; `bisector plan` helps to choose it");
        return STATUS_ERROR;
    }
    LoopEnd end = alternate_run(session, error);
    return end == LOOP_FAILED ? STATUS_ERROR : conclude(session, end, args, error);
}
