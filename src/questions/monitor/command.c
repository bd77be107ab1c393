#include "src/base/child.h"
#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/parse.h"
#include "src/cli/args.h"
#include "src/monitor/relay.h"
#include "src/questions/monitor/view.h"
#include "src/remote/run_socket.h"

#include <unistd.h>

#define PROPERTIES "pid|command|state|iteration|status|description|report|log|dir|started|retired"

static const Option monitor_flags[] = {
    { "list", OPTION_SWITCH, .help = "one line for each run (the default)" },
    { "status", OPTION_SWITCH, .help = "print every property" },
    { "prop", OPTION_TEXT, "NAME", .help = "print one property, such as state or iteration" },
    { "pause", OPTION_SWITCH, .help = "start no iteration until --continue" },
    { "continue", OPTION_SWITCH, .help = "end a pause" },
    { "stop", OPTION_SWITCH, .help = "end the run once its iterations under way are recorded" },
    { "kill", OPTION_SWITCH, .help = "interrupt the run now; finished iterations are kept" },
    { "log", OPTION_SWITCH, .help = "show the run's log, on a terminal in $PAGER" },
    { "report", OPTION_SWITCH, .traits = FLAG_TAKES_REST,
      .help = "run `bisector report` on its report, with all the arguments that follow" },
    { "notif", OPTION_TEXT, "enable|disable PROPERTY",
      .help = "choose its desktop notifications: state, iteration or all" },
    { 0 },
};

static json_t *make_request(const json_t *options, GError **error)
{
    static const char *const verbs[] = { "pause", "continue", "stop", "kill",
                                         "log",   "report",   "notif" };
    g_autoptr(json_t) request = json_pack("{s{}}", "notif");
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++) {
        const json_t *given = json_object_get(options, verbs[i]);
        if (!given || json_is_false(given))
            continue;
        if (json_get_text(request, "verb"))
            return fail_null(error, "give --%s or --%s, not both", json_get_text(request, "verb"),
                             verbs[i]);
        json_object_set_new(request, "verb", json_string(verbs[i]));
    }
    g_auto(GStrv) words = json_to_strv(json_object_get(options, "notif"));
    if (*words && !relay_choose(json_object_get(request, "notif"), words[0], words[1], error))
        return NULL;
    return g_steal_pointer(&request);
}

/* Also takes LISA's names. */
static const char *find_property(const char *name, GError **error)
{
    static const char *const renamed[][2] = { { "ReportPath", "report" },
                                              { "LogPath", "log" },
                                              { "StartTs", "started" } };
    for (size_t i = 0; i < G_N_ELEMENTS(renamed); i++)
        if (same_key(name, renamed[i][0]))
            return renamed[i][1];
    g_autofree char *lower = g_ascii_strdown(name, -1);
    if (parse_choice(name, PROPERTIES, error) >= 0)
        return g_intern_string(lower);
    g_prefix_error(error, "--prop: ");
    return NULL;
}

/* One run that does not answer must not keep the request from the others. */
static void ask_all(int folder, const json_t *request, json_t *runs, GError **error)
{
    g_autoptr(GPtrArray) names = run_socket_list(folder);
    for (size_t i = 0; i < names->len; i++)
        json_array_append_new(
            runs, run_socket_ask(folder, names->pdata[i], request, *error ? NULL : error));
    if (json_object_size(json_object_get(request, "notif")))
        run_socket_post(folder, SERVER_SOCKET, request);
    if (!names->len)
        console_notice("you have no run on this machine.");
}

static bool ask(const char *whom, const json_t *request, json_t *runs, GError **error)
{
    int64_t pid;
    bool is_all = same_key(whom, "all");
    if (!is_all && !parse_count(whom, &pid, NULL))
        return fail(error, "'%s' is neither a process id nor `all`", whom);
    g_auto(Fd) folder = run_socket_folder(error);
    if (folder >= 0 && is_all)
        ask_all(folder, request, runs, error);
    else if (folder >= 0)
        json_array_append_new(runs, run_socket_ask(folder, whom, request, error));
    return !*error;
}

static bool show_log(const char *path, GError **error)
{
    const char *script = isatty(STDOUT_FILENO) ? "exec ${PAGER:-less} \"$1\"" : "exec cat \"$1\"";
    const char *argv[] = { "/bin/sh", "-c", script, "bisector", path, NULL };
    Child pager;
    fflush(stdout);
    return child_start(&pager, &(ChildSpec){ .argv = argv, .terminal = true },
                       (int[]){ STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO }, error) &&
           (child_wait(&pager) <= 0 || fail(error, "cannot show %s", path));
}

static bool show_report(const char *path, const Args *given, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, path, "--format", json_get_text(given->options, "format"),
                            NULL);
    g_auto(GStrv) rest = json_to_strv(json_object_get(given->options, "report"));
    g_strv_builder_addv(builder, (const char **)rest);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    const Command *report = command_find("report", NULL);
    g_auto(Args) args = { 0 };
    return args_parse(report, words, &args, error) && report->run(&args, error) != STATUS_ERROR;
}

static bool show(const MonitorAnswer *answer, const Args *args, GError **error)
{
    const json_t *options = args->options;
    bool wants_log = json_get_bool(options, "log");
    if (!wants_log && !json_object_get(options, "report"))
        return answer_write(answer, &(AnswerFormats){ monitor_view, .json = monitor_json }, args,
                            error);
    size_t i;
    const json_t *run;
    json_array_foreach (answer->runs, i, run)
        if (wants_log ? !show_log(json_get_text(run, "log"), error)
                      : !show_report(json_get_text(run, "report"), args, error))
            return false;
    return true;
}

static int run(const Args *args, GError **error)
{
    const char *named = json_get_text(args->options, "prop");
    const char *property = named ? find_property(named, error) : NULL;
    g_autoptr(json_t) request = *error ? NULL : make_request(args->options, error);
    if (!request)
        return STATUS_ERROR;
    if (!args->operands[0] && json_get_text(request, "verb")) {
        error_set(error, "--%s needs a process id, or `all`", json_get_text(request, "verb"));
        return STATUS_ERROR;
    }
    g_autoptr(json_t) runs = json_array();
    MonitorAnswer answer = { runs, property, json_get_bool(args->options, "status") };
    const char *whom = args->operands[0] ? args->operands[0] : "all";
    if (ask(whom, request, runs, error) || json_array_size(runs))
        show(&answer, args, *error ? NULL : error);
    return *error ? STATUS_ERROR : STATUS_GOOD;
}

const Command command_monitor = {
    .name = "monitor",
    .summary = "Look at, pause or stop your runs on this machine.",
    .page = "monitoring",
    .operands = "PID|all",
    .most_operands = 1,
    .flags = (const Option *const[]){ monitor_flags, format_flags, NULL },
    .example = "bisector monitor all\n"
               "bisector monitor 4242 --pause\n"
               "bisector monitor 4242 --report -oignore-non-issue",
    .run = run,
};
