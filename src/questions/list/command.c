#include "src/cli/command.h"
#include "src/base/error.h"
#include "src/questions/list/answer.h"
#include "src/questions/list/view.h"
#include "src/space/location.h"

static const Option list_flags[] = {
    { "prune", OPTION_SWITCH,
      .help = "delete the reports and builds listed, with logs and artifacts; needs a flag below" },
    { "older-than", OPTION_DURATION, "TIME",
      .help = "list those last written this long ago, such as 30d" },
    { "keep", OPTION_COUNT, "N", .help = "list all but the latest N" },
    { "builds", OPTION_SWITCH, .help = "list each kept build, and no reports" },
    { 0 },
};

static const AnswerFormats formats = { .view = list_view, .json = list_json };

static char *answer_of(const Report *report)
{
    const Command *maker = command_find(report_kind(report), NULL);
    g_autoptr(json_t) none = json_object();
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GError) problem = NULL;
    Args args = { none, none, (char *[]){ NULL }, .headline = line };
    if (maker && maker->show)
        maker->show(report, &args, &problem);
    return line->len ? g_strdup(line->str) : NULL;
}

static int run(const Args *args, GError **error)
{
    const json_t *age = json_object_get(args->options, "older-than");
    ListRequest request = { .older_than = json_number_value(age),
                            .keep = json_get_int(args->options, "keep"),
                            .prune = json_get_bool(args->options, "prune"),
                            .only_builds = json_get_bool(args->options, "builds"),
                            .answer_of = answer_of };
    if (age && request.older_than == 0) {
        error_set(error, "--older-than takes a time above 0, such as 30d");
        return STATUS_ERROR;
    }
    if (request.prune && !request.only_builds && !age && !json_object_get(args->options, "keep")) {
        error_set(error, "--prune needs --older-than TIME or --keep N, or --builds");
        return STATUS_ERROR;
    }
    g_autofree char *store = current_store();
    g_autoptr(ListAnswer) answer = list_answer_new(store, request, error);
    return answer && answer_write(answer, &formats, args, error) ? STATUS_GOOD : STATUS_ERROR;
}

const Command command_list = {
    .name = "list",
    .summary = "List the reports and kept builds in the store, or prune old ones.",
    .details = "The store is .git/bisector, or .bisector outside a repository.",
    .page = "commands",
    .flags = (const Option *const[]){ list_flags, format_flags, NULL },
    .example = "bisector list\n"
               "bisector list --older-than 30d --keep 10 --prune",
    .run = run,
};
