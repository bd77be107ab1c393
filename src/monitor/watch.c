#include "src/monitor/watch.h"

#include "src/base/console.h"
#include "src/base/files.h"
#include "src/monitor/notifier.h"
#include "src/remote/run_socket.h"

#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

enum { DESCRIPTION_LIMIT = 4096 };

struct Watch {
    int folder, listener; /* -1: it cannot be monitored */
    char *name;
    GThread *thread;
    Notifier *notifier;
    const char *ending;
    bool has_failed;
    GMutex lock; /* over the rest */
    json_t *properties;
    WatchOrder order;
};

static void set_text(Watch *watch, const char *key, const char *text)
{
    json_object_set_new(watch->properties, key, json_text(text));
}

/* With the lock held. */
static void announce(Watch *watch, const char *name, const char *what)
{
    g_autoptr(json_t) event = json_copy(watch->properties);
    const char *status = json_get_text_or(event, "status", "");
    g_autofree char *message =
        g_strdup_printf("bisector %s (%s): %s%s%s", json_get_text(event, "command"),
                        json_get_text_or(event, "description", json_get_text(event, "report")),
                        what, *status ? "; " : "", status);
    json_object_set_new(event, "event", json_string(name));
    json_object_set_new(event, "message", json_text(message));
    notifier_send(watch->notifier, event);
    if (watch->folder >= 0)
        run_socket_post(watch->folder, SERVER_SOCKET, event);
}

static void obey(Watch *watch, json_t *request)
{
    const char *verb = json_get_text_or(request, "verb", "");
    if (g_str_equal(verb, "pause") && watch->order == ORDER_RUN) {
        watch->order = ORDER_PAUSE;
        set_text(watch, "state", "pausing");
    } else if (g_str_equal(verb, "continue") && watch->order == ORDER_PAUSE) {
        watch->order = ORDER_RUN;
        set_text(watch, "state", "running");
        announce(watch, "continue", "running again");
    } else if (g_str_equal(verb, "stop") || g_str_equal(verb, "kill")) {
        watch->order = ORDER_STOP;
        set_text(watch, "state", "stopping");
    }
    json_object_update(json_object_get(watch->properties, "notif"),
                       json_object_get(request, "notif"));
}

static void answer(Watch *watch, int caller)
{
    g_autoptr(json_t) request = run_socket_receive(caller);
    g_autoptr(GMutexLocker) held G_GNUC_UNUSED = g_mutex_locker_new(&watch->lock);
    obey(watch, request);
    run_socket_send(caller, watch->properties);
    if (g_strcmp0(json_get_text(request, "verb"), "kill") == 0)
        kill(getpid(), SIGTERM);
}

static void *serve(void *data)
{
    Watch *watch = data;
    struct pollfd listener = { .fd = watch->listener, .events = POLLIN | POLLRDHUP };
    while (poll(&listener, 1, -1) < 0 || listener.revents == POLLIN) {
        g_auto(Fd) caller = run_socket_accept(watch->listener);
        if (caller >= 0)
            answer(watch, caller);
    }
    return NULL;
}

static json_t *first_properties(const WatchedRun *run)
{
    g_autofree char *report = g_canonicalize_filename(run->report, NULL);
    g_autofree char *log = g_canonicalize_filename(run->log, NULL);
    g_autofree char *description = g_strndup(run->description, DESCRIPTION_LIMIT);
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *started = g_date_time_format(now, "%Y-%m-%d %H:%M:%S");
    return json_pack("{sisssssIsosososososss[]s{}}", "pid", getpid(), "command", run->command,
                     "state", "running", "iteration", (json_int_t)run->iteration, "status",
                     json_text(run->status), "description", json_text(description), "report",
                     json_text(report), "log", json_text(log), "dir", json_text(run->dir),
                     "started", started, "retired", "notif");
}

Watch *watch_start(const WatchedRun *run)
{
    g_autoptr(GError) error = NULL;
    Watch *watch = g_new(Watch, 1);
    *watch = (Watch){ .folder = run_socket_folder(&error),
                      .name = g_strdup_printf("%d", getpid()),
                      .notifier = notifier_new(run->notify, run->notify_on),
                      .ending = "failed",
                      .properties = first_properties(run) };
    g_mutex_init(&watch->lock);
    watch->listener = error ? -1 : run_socket_listen(watch->folder, watch->name, &error);
    announce(watch, "start", "started");
    if (error)
        console_notice("`monitor` will not find this run: %s", error->message);
    else
        watch->thread = g_thread_new("watch", serve, watch);
    return watch;
}

WatchOrder watch_order(Watch *watch, unsigned busy)
{
    g_autoptr(GMutexLocker) held G_GNUC_UNUSED = g_mutex_locker_new(&watch->lock);
    if (!busy && g_str_equal(json_get_text(watch->properties, "state"), "pausing")) {
        set_text(watch, "state", "paused");
        console_notice("paused. To go on: bisector monitor %s --continue", watch->name);
        announce(watch, "pause", "paused");
    }
    return watch->order;
}

void watch_iteration(Watch *watch, const Iteration *iteration, const char *status)
{
    Verdict verdict = iteration_verdict(iteration, NULL);
    g_autofree char *what =
        g_strdup_printf("iteration %" PRIu64 ": %s", iteration->number, verdict_name(verdict));
    g_autoptr(GMutexLocker) held G_GNUC_UNUSED = g_mutex_locker_new(&watch->lock);
    json_set_count(watch->properties, "iteration",
                   json_get_int(watch->properties, "iteration") + 1);
    set_text(watch, "status", status);
    announce(watch, "iteration", what);
    if (verdict == VERDICT_BAD && !watch->has_failed)
        announce(watch, "failure", what);
    watch->has_failed |= verdict == VERDICT_BAD;
}

void watch_set_status(Watch *watch, const char *status)
{
    g_autoptr(GMutexLocker) held G_GNUC_UNUSED = g_mutex_locker_new(&watch->lock);
    set_text(watch, "status", status);
}

void watch_retired(Watch *watch, const char *board)
{
    g_autofree char *what = g_strdup_printf("board %s is retired", board);
    g_autoptr(GMutexLocker) held G_GNUC_UNUSED = g_mutex_locker_new(&watch->lock);
    json_array_append_new(json_object_get(watch->properties, "retired"), json_text(board));
    announce(watch, "retire", what);
}

void watch_set_ending(Watch *watch, const char *state)
{
    watch->ending = state;
}

void watch_free(Watch *watch)
{
    if (!watch)
        return;
    if (watch->thread) {
        unlinkat(watch->folder, watch->name, 0);
        shutdown(watch->listener, SHUT_RDWR);
        g_thread_join(watch->thread);
        close(watch->listener);
    }
    bool was_stopped = watch->order == ORDER_STOP && g_str_equal(watch->ending, "timed out");
    const char *state = was_stopped ? "stopped" : watch->ending;
    set_text(watch, "state", state);
    announce(watch, "end", state);
    notifier_free(watch->notifier);
    fd_close(&watch->folder);
    g_mutex_clear(&watch->lock);
    json_decref(watch->properties);
    g_free(watch->name);
    g_free(watch);
}
