#include "src/monitor/relay.h"

#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/parse.h"
#include "src/base/signals.h"
#include "src/base/text.h"
#include "src/remote/desktop.h"
#include "src/remote/run_socket.h"

#include <errno.h>
#include <unistd.h>

enum { BATCH_LIMIT = 10000 };

typedef struct {
    json_t *wanted;
    GHashTable *shown; /* process id to its notification of iterations, which the next replaces */
    bool is_failing;
} Relay;

bool relay_choose(json_t *wanted, const char *action, const char *property, GError **error)
{
    enum { STATE, ITERATION, ALL };
    int enables = parse_choice(action, "disable|enable", error);
    int chosen = enables < 0 ? -1 : parse_choice(property, "state|iteration|all", error);
    if (chosen == STATE || chosen == ALL)
        json_object_set_new(wanted, "state", json_boolean(enables));
    if (chosen == ITERATION || chosen == ALL)
        json_object_set_new(wanted, "iteration", json_boolean(enables));
    return chosen >= 0 || fail_prefixed(error, "--notif: ");
}

static bool is_event(const json_t *event, const char *name)
{
    return g_strcmp0(json_get_text(event, "event"), name) == 0;
}

static void *run_of(const json_t *event)
{
    return GINT_TO_POINTER(json_get_int(event, "pid"));
}

static bool is_wanted(const Relay *relay, const json_t *event)
{
    const char *property = is_event(event, "iteration") ? "iteration" : "state";
    const json_t *own = json_object_get(json_object_get(event, "notif"), property);
    return !is_event(event, "failure") &&
           !json_is_false(own ? own : json_object_get(relay->wanted, property));
}

static void show(Relay *relay, const json_t *event)
{
    bool replaces = is_event(event, "iteration");
    uint32_t id = replaces ? GPOINTER_TO_UINT(g_hash_table_lookup(relay->shown, run_of(event))) : 0;
    g_autofree char *summary = g_strdup_printf("bisector %lld: %s", json_get_int(event, "pid"),
                                               json_get_text_or(event, "state", ""));
    g_autofree char *body = printable(json_get_text_or(event, "message", ""));
    g_autoptr(GError) error = NULL;
    if (!desktop_notify(summary, body, &id, &error) && !relay->is_failing)
        console_notice("cannot notify the desktop: %s", error->message);
    relay->is_failing = error;
    if (replaces)
        g_hash_table_insert(relay->shown, run_of(event), GUINT_TO_POINTER(id));
}

/* Of the iterations that came while the desktop was busy, only each run's last is worth showing. */
static void show_batch(Relay *relay, const json_t *events)
{
    g_autoptr(GHashTable) last = g_hash_table_new(NULL, NULL);
    size_t i;
    json_t *event;
    json_array_foreach (events, i, event)
        if (is_event(event, "iteration"))
            g_hash_table_insert(last, run_of(event), event);
    json_array_foreach (events, i, event) {
        bool is_stale =
            is_event(event, "iteration") && g_hash_table_lookup(last, run_of(event)) != event;
        if (json_get_text(event, "verb"))
            json_object_update(relay->wanted, json_object_get(event, "notif"));
        else if (!is_stale && is_wanted(relay, event))
            show(relay, event);
        if (is_event(event, "end"))
            g_hash_table_remove(relay->shown, run_of(event));
    }
}

static json_t *receive_batch(int listener)
{
    json_t *events = json_array();
    for (int caller;
         json_array_size(events) < BATCH_LIMIT && (caller = run_socket_accept(listener)) >= 0;) {
        json_array_append_new(events, run_socket_receive(caller));
        close(caller);
    }
    return events;
}

static json_t *runs_under_way(int folder)
{
    json_t *events = json_array();
    g_autoptr(json_t) request = json_object();
    g_autoptr(GPtrArray) names = run_socket_list(folder);
    for (size_t i = 0; i < names->len; i++) {
        json_t *run = run_socket_ask(folder, names->pdata[i], request, NULL);
        json_object_set_new(
            run, "message",
            json_sprintf("%s: %s",
                         json_get_text_or(run, "description", json_get_text_or(run, "report", "")),
                         json_get_text_or(run, "status", "")));
        json_array_append_new(events, run);
    }
    return events;
}

static void serve(int folder, int listener, json_t *wanted)
{
    g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL);
    Relay relay = { wanted, shown, false };
    g_autoptr(json_t) earlier = runs_under_way(folder);
    console_notice("relaying your runs' events to the desktop; interrupt to end");
    show_batch(&relay, earlier);
    while (!signals_caught()) {
        fd_await_either(listener, signals_fd(INTERRUPT_FIRST));
        g_autoptr(json_t) events = receive_batch(listener);
        show_batch(&relay, events);
    }
}

bool relay_run(json_t *wanted, GError **error)
{
    g_auto(Fd) folder = desktop_check(error) ? run_socket_folder(error) : -1;
    if (folder < 0)
        return false;
    signals_install();
    g_autoptr(GError) cause = NULL;
    g_auto(Fd) listener = run_socket_listen(folder, SERVER_SOCKET, &cause);
    if (listener < 0)
        return fail(error, "%s",
                    cause->code == EEXIST ? "your monitor-server is already running"
                                          : cause->message);
    serve(folder, listener, wanted);
    unlinkat(folder, SERVER_SOCKET, 0);
    return true;
}
