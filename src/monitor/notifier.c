#include "src/monitor/notifier.h"

#include "src/base/console.h"
#include "src/base/parse.h"
#include "src/base/secrets.h"
#include "src/base/signals.h"
#include "src/base/threads.h"

#include <stdatomic.h>

enum { COMMAND_SECONDS = 60, BACKLOG_LIMIT = 100 };

struct Notifier {
    char *command;
    char **events;
    GThreadPool *thread;
    atomic_bool is_closing;
    bool has_hung;
};

json_t *notifier_parse_events(const Node *node, G_GNUC_UNUSED const Node **culprit, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(node->text && *node->text ? node->text : ",", -1);
    g_auto(GStrv) events = g_strsplit(lower, ",", -1);
    for (char **event = events; *event; event++)
        if (parse_choice(g_strstrip(*event),
                         "start|iteration|failure|retire|pause|continue|end|all", error) < 0)
            return NULL;
    g_autofree char *list = g_strjoinv(",", events);
    return json_string(list);
}

static char **event_env(const json_t *event)
{
    static const char *const keys[] = { "event", "message", "state", "status", "report" };
    char **env = secrets_withhold(g_get_environ(), true);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        g_autofree char *upper = g_ascii_strup(keys[i], -1);
        g_autofree char *name = g_strconcat("BISECT_", upper, NULL);
        env = g_environ_setenv(env, name, json_get_text_or(event, keys[i], ""), true);
    }
    return env;
}

static void show_output(const char *bytes, size_t length, G_GNUC_UNUSED void *context)
{
    console_output(bytes, length);
}

static void run_command(void *data, void *context)
{
    g_autoptr(json_t) event = data;
    Notifier *notifier = context;
    const char *name = json_get_text(event, "event");
    /* A command that hangs must not hold up the end once for each event that waits. */
    if (notifier->is_closing && notifier->has_hung && !g_str_equal(name, "end"))
        return;
    g_auto(GStrv) env = event_env(event);
    const char *argv[] = { "/bin/sh",
                           "-c",
                           "printf '%s\\n' \"$BISECT_MESSAGE\" | /bin/sh -c \"$1\"",
                           "bisector",
                           notifier->command,
                           NULL };
    Process process = { .child = { .argv = argv, .env = (const char *const *)env },
                        .timeout = COMMAND_SECONDS,
                        .kill_timeout = 1,
                        .is_teardown = true,
                        .on_output = show_output };
    ProcessResult result;
    g_autoptr(GError) error = NULL;
    process_run(&process, &result, &error);
    notifier->has_hung = result.timed_out;
    if (error)
        console_notice("--notify: %s", error->message);
    else if (result.timed_out)
        console_notice("--notify: the command took over %ds on '%s'", COMMAND_SECONDS, name);
    else if (result.status)
        console_notice("--notify: the command %s on '%s'", status_words(result.status).text, name);
}

Notifier *notifier_new(const char *command, const char *events)
{
    if (!command || !*command)
        return NULL;
    Notifier *notifier = g_new0(Notifier, 1);
    notifier->command = g_strdup(command);
    notifier->events = g_strsplit(events ? events : "retire,end", ",", -1);
    notifier->thread = thread_pool_new(run_command, notifier, 1);
    return notifier;
}

void notifier_send(Notifier *notifier, const json_t *event)
{
    if (!notifier)
        return;
    const char *const *events = (const char *const *)notifier->events;
    const char *name = json_get_text(event, "event");
    bool is_swamped = g_thread_pool_unprocessed(notifier->thread) >= BACKLOG_LIMIT;
    if ((g_strv_contains(events, name) || g_strv_contains(events, "all")) &&
        !(is_swamped && g_str_equal(name, "iteration")))
        g_thread_pool_push(notifier->thread, json_deep_copy(event), NULL);
}

void notifier_free(Notifier *notifier)
{
    if (!notifier)
        return;
    notifier->is_closing = true;
    g_thread_pool_free(notifier->thread, false, true);
    g_strfreev(notifier->events);
    g_free(notifier->command);
    g_free(notifier);
}
