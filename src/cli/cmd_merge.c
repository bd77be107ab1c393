#include "reports/file/merge.h"
#include "reports/file/store.h"
#include "src/base/console.h"
#include "src/base/error.h"
#include "src/cli/command.h"
#include "src/cli/side.h"
#include "src/space/location.h"

#include <inttypes.h>

static const Option merge_flags[] = {
    { "report", OPTION_TEXT, "FILE", .help = "write the joined report here, not in the store",
      .letter = 'o' },
    { "overwrite", OPTION_SWITCH, .help = "replace an existing report" },
    { "mix-commits", OPTION_SWITCH, .help = "join reports of different commits" },
    { 0 },
};

typedef struct {
    const char *path;
    Merged merged;
} MergeAnswer;

static void merge_view(Document *doc, const void *data)
{
    const MergeAnswer *answer = data;
    doc_line(doc, INK_PLAIN, "Wrote %" PRIu64 " iterations to %s", answer->merged.iterations,
             answer->path);
    if (answer->merged.duplicates)
        doc_line(doc, INK_PLAIN, "Left out %" PRIu64 " that were given more than once.",
                 answer->merged.duplicates);
}

static json_t *merge_json(const void *data)
{
    const MergeAnswer *answer = data;
    return json_pack("{sisssosIsI}", "schema", 1, "kind", "merge", "report",
                     json_text(answer->path), "iterations", (json_int_t)answer->merged.iterations,
                     "duplicates", (json_int_t)answer->merged.duplicates);
}

static GPtrArray *open_all(char **paths, GError **error)
{
    if (!*paths)
        return fail_null(error, "name the reports to join: bisector merge A B --report JOINED");
    GPtrArray *reports = side_open_reports(paths, error);
    for (size_t i = 0; reports && i < reports->len; i++) {
        const Report *report = reports->pdata[i];
        const Report *first = reports->pdata[0];
        if (!json_equal(json_object_get(first->settings, "steps"),
                        json_object_get(report->settings, "steps")))
            console_notice("%s did not run the same steps as %s", report->path, first->path);
        if (report->live)
            console_notice("%s is still running; taking the iterations that have ended",
                           report->path);
    }
    return reports;
}

static char *output_path(const Args *args, const Report *first, GError **error)
{
    const char *named = json_get_text(args->options, "report");
    const char *commit = json_get_text(first->header, "commit");
    if (named)
        return expand_placeholders(named, commit, error);
    g_autofree char *store = current_store();
    return store_new_path(store, "run", commit);
}

static int run(const Args *args, GError **error)
{
    g_autoptr(GPtrArray) reports = open_all(args->operands, error);
    if (!reports || !merge_check(reports, json_get_bool(args->options, "mix-commits"), error))
        return STATUS_ERROR;
    g_autofree char *path = output_path(args, reports->pdata[0], error);
    bool overwrite = json_get_bool(args->options, "overwrite");
    MergeAnswer answer = { .path = path };
    static const AnswerFormats formats = { .view = merge_view, .json = merge_json };
    if (!path || !merge_reports(reports, path, overwrite, &answer.merged, error))
        return STATUS_ERROR;
    return answer_write(&answer, &formats, args, error) ? STATUS_GOOD : STATUS_ERROR;
}

const Command command_merge = {
    .name = "merge",
    .summary = "Join reports, counting each iteration once.",
    .page = "compare",
    .operands = "REPORT...",
    .most_operands = SIZE_MAX,
    .flags = (const Option *const[]){ merge_flags, format_flags, NULL },
    .example = "bisector merge monday.xz tuesday.xz --report both.xz",
    .run = run,
};
