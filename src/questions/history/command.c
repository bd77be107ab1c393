#include "src/cli/command.h"
#include "reports/import/result_labels.h"
#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/parse.h"
#include "src/model/metric.h"
#include "src/questions/history/place.h"
#include "src/questions/history/place_lanes.h"
#include "src/questions/history/view.h"
#include "src/questions/shared/stored/load.h"
#include "src/questions/shared/stored/load_paths.h"
#include "src/questions/shared/tested.h"
#include "src/space/revision.h"

enum { DAY_MS = 86400 * 1000 };

static const Option history_flags[] = {
    { "case", OPTION_TEXT, "GLOB", .help = "look at just these cases" },
    { "since", OPTION_TEXT, "WHEN", .help = "from this date on, or this long ago, such as 30d" },
    { "until", OPTION_TEXT, "WHEN", .help = "up to and including this date, or this long ago" },
    { "pattern", OPTION_REGEX, "REGEX",
      .help = "read paths by its groups (?<commit>), date, number, branch, board and platform" },
    { "by-time", OPTION_SWITCH, .help = "order results by time, as for a branch that is rebased" },
    { "alpha", OPTION_ALPHA, "ALPHA", "accepted chance of any false change", .fallback = "5%" },
    { "confidence", OPTION_PERCENT, "PERCENT", "that a range holds its change", .fallback = "95" },
    { "format", OPTION_CHOICE, "text|json|html|markdown|flaky",
      "how to print the answer; flaky: just their names", .fallback = "text",
      .topic = TOPIC_OUTPUT },
    { 0 },
};

static bool parse_when(const json_t *options, const char *flag, int64_t *time_ms, GError **error)
{
    const char *text = json_get_text(options, flag);
    g_autofree char *rest = NULL;
    double seconds = 0;
    if (!text)
        return true;
    *time_ms = time_in_path(text, &rest);
    if (*time_ms && !*rest) {
        bool is_whole_day = g_str_equal(flag, "until") && strlen(text) <= strlen("2024-01-31");
        *time_ms += is_whole_day ? DAY_MS : 0;
        return true;
    }
    if (!*text || g_ascii_isdigit(text[strlen(text) - 1]) ||
        !parse_duration(text, &seconds, NULL) || seconds <= 0)
        return fail(error, "--%s: '%s' is not a date such as 2024-01-31, or a time such as 30d",
                    flag, text);
    *time_ms = (int64_t)MAX(1, (double)epoch_ms() - seconds * 1000);
    return true;
}

static GRegex *compile_pattern(const char *text, GError **error)
{
    g_autoptr(GRegex) pattern = regex_compile(text, error);
    g_auto(GStrv) groups = g_strsplit(PATTERN_GROUPS, "|", -1);
    for (char **group = groups; pattern && *group; group++)
        if (g_regex_get_string_number(pattern, *group) >= 0)
            return g_steal_pointer(&pattern);
    return pattern ? fail_null(error, "--pattern needs a group such as (?<commit>...), with one of "
                                      "the names " PATTERN_GROUPS)
                   : NULL;
}

static bool is_range(const char *text)
{
    const char *dots = strstr(text, "..");
    g_autofree char *old = dots ? g_strndup(text, dots - text) : g_strdup(text);
    g_autofree char *commit = revision_commit(*old || !dots ? old : dots + 2, NULL);
    return commit != NULL;
}

/* Returns the operands that are paths, borrowed. One that is not may be a range. */
static char **split_operands(const Args *args, const char **range, GError **error)
{
    g_autofree char **paths = g_new0(char *, args->operand_count + 1);
    for (size_t i = 0, count = 0; i < args->operand_count; i++) {
        char *operand = args->operands[i];
        if (g_file_test(operand, G_FILE_TEST_EXISTS))
            paths[count++] = operand;
        else if (!is_range(operand))
            return fail_null(error, "'%s' is not a file, a folder or a git revision", operand);
        else if (*range)
            return fail_null(error, "give one revision or range, not %s and %s", *range, operand);
        else
            *range = operand;
    }
    return g_steal_pointer(&paths);
}

static bool read_options(const Args *args, HistoryOptions *options, PlaceRequest *place,
                         GError **error)
{
    const json_t *given = args->options;
    *options =
        (HistoryOptions){ json_get_text(given, "case"), NULL,
                          json_get_bool(given, "higher-is-better"), json_get_number(given, "alpha"),
                          json_get_number(given, "confidence") };
    options->confidence /= options->confidence < 1 ? 1 : 100;
    place->by_time = json_get_bool(given, "by-time");
    if (options->confidence <= 0.5 || options->confidence >= 1)
        return fail(error, "--confidence must be above 50%% and below 100%%");
    if (place->by_time && place->range)
        return fail(error, "--by-time does not follow git's history, so it takes no revision");
    if (json_object_get(given, "metric") && g_str_equal(answer_format(args), "flaky"))
        return fail(error, "--format flaky lists cases, so it takes no --metric");
    return metric_single(given, &options->metric, error) &&
           parse_when(given, "since", &place->since_ms, error) &&
           parse_when(given, "until", &place->until_ms, error);
}

static int run(const Args *args, GError **error)
{
    static const AnswerExport exports[] = { { "flaky", history_flaky_list }, { 0 } };
    static const AnswerFormats formats = { history_view, history_json, .has_page = true,
                                           .exports = exports };
    HistoryOptions options;
    PlaceRequest place = { 0 };
    const char *pattern_text = json_get_text(args->options, "pattern");
    g_autoptr(GRegex) pattern = NULL;
    g_autofree char **paths = split_operands(args, &place.range, error);
    if (!paths || !read_options(args, &options, &place, error) ||
        (pattern_text && !(pattern = compile_pattern(pattern_text, error))))
        return STATUS_ERROR;
    g_autoptr(Lineage) lineage = lineage_new();
    g_autoptr(ResultHistory) history =
        history_load(&(LoadRequest){ paths, pattern, .metric = options.metric }, lineage, error);
    if (!history || !place_results(history, &place, lineage, error))
        return STATUS_ERROR;
    place_join_lanes(history);
    g_autoptr(HistoryAnswer) answer = history_answer_new(history, options, error);
    return answer && answer_write_read("history", NULL, answer, &formats, args, error)
               ? verdict_status(history_verdict(answer))
               : STATUS_ERROR;
}

const Command command_history = {
    .name = "history",
    .summary = "Which tests are flaky, and when did each get worse?",
    .details = "Reads the reports in the store, or the result files under each PATH. It runs "
               "nothing.",
    .page = "history",
    .operands = "[PATH...] [REVISION or OLD..NEW]",
    .most_operands = SIZE_MAX,
    .flags = (const Option *const[]){ history_flags, metric_flags, NULL },
    .exits = "0 nothing is worse, 1 something got worse and has not recovered, 125 too little data",
    .example = "bisector history\n"
               "bisector history nightly/ --since 90d --format html > history.html\n"
               "bisector history nightly/ --format flaky > quarantine.txt",
    .rank = 9,
    .run = run,
};
