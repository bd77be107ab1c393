#include "steps/runners/launch.h"

#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/lines.h"
#include "steps/runners/words.h"

#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LINE_LIMIT = 1 << 20, SLOW_SECONDS = 60, KILL_SECONDS = 2 };

typedef struct {
    const Launch *launch;
    Transcript *transcript;
    int events_fd;
    Lines events, output;
    guint events_seen;
    AwakeTimer since_event;
    bool is_stuck, was_slow;
} LaunchWatch;

static bool read_event(const char *bytes, size_t length, void *context,
                       G_GNUC_UNUSED GError **error)
{
    g_autofree char *line = g_strndup(bytes, length);
    shim_read_event(((LaunchWatch *)context)->transcript, line);
    return true;
}

static bool read_output(const char *bytes, size_t length, void *context,
                        G_GNUC_UNUSED GError **error)
{
    const LaunchWatch *watch = context;
    g_autofree char *line = g_utf8_make_valid(bytes, (gssize)length);
    watch->launch->suite->runner->read_line(watch->transcript, line);
    return true;
}

/* What a runner says while it is being ended is no result. */
static void read_events(LaunchWatch *watch)
{
    char bytes[1 << 16];
    ssize_t length;
    while (!watch->is_stuck && (length = read(watch->events_fd, bytes, sizeof bytes)) > 0)
        lines_feed(bytes, length, &watch->events, NULL);
}

static void on_output(const char *bytes, size_t length, void *context)
{
    LaunchWatch *watch = context;
    const Launch *launch = watch->launch;
    spool_append(launch->output, bytes, length);
    if (launch->echo)
        launch->echo(bytes, length, launch->context);
    if (launch->suite->runner->read_line && !watch->is_stuck) {
        read_events(watch); /* first, or a suite that prints GoogleTest's lines would pass for it */
        lines_feed(bytes, length, &watch->output, NULL);
    }
    if (launch->suite->runner->read_start && !watch->is_stuck && watch->output.partial)
        launch->suite->runner->read_start(watch->transcript, watch->output.partial->str);
}

static bool is_stuck(void *context)
{
    LaunchWatch *watch = context;
    const Launch *launch = watch->launch;
    read_events(watch);
    if (watch->events_seen != watch->transcript->events) {
        watch->events_seen = watch->transcript->events;
        watch->since_event = (AwakeTimer){ 0 };
    }
    double quiet = awake_timer_read(&watch->since_event);
    const TestRun *test = transcript_running(watch->transcript);
    /* Building and loading may take any time, and so may the gaps between packages. */
    if (runner_follows_tests(launch->suite->runner) && !test &&
        !(launch->plan && watch->events_seen))
        return false;
    if (!launch->timeout && test && quiet > SLOW_SECONDS && !watch->was_slow) {
        watch->was_slow = true;
        launch->on_slow(test->id);
    }
    watch->is_stuck = launch->timeout && quiet > launch->timeout;
    return watch->is_stuck;
}

/* Readies the command, and opens the file that it will write its events to. */
static int prepare(const Launch *launch, RunnerCommand *command, GError **error)
{
    if (!runner_command(launch->suite, launch->shell ? NULL : launch->plan, launch->dir, command,
                        error) ||
        !command_pass_file(command, "BISECT_EVENTS", "events.txt", "", error))
        return -1;
    if (launch->temporary)
        command_set(command, "TMPDIR", launch->temporary);
    const char *path = g_environ_getenv(command->env, "BISECT_EVENTS");
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        error_set_errno(error, "%s", path);
    return fd;
}

/* Becomes ready when the list of tests is opened. -1 if that cannot be seen. */
static Fd watch_list(const RunnerCommand *command)
{
    const char *list = g_environ_getenv(command->env, "BISECT_TESTS");
    Fd fd = list ? inotify_init1(IN_CLOEXEC) : -1;
    if (fd >= 0 && inotify_add_watch(fd, list, IN_OPEN) < 0)
        fd_close(&fd);
    return fd;
}

/* When the file of results was last written; 0 if there is none. */
static int64_t results_stamp(const TestSuite *suite)
{
    struct stat info;
    if (!suite->results || stat(suite->results, &info) != 0)
        return 0;
    return info.st_mtim.tv_sec * G_GINT64_CONSTANT(1000000000) + info.st_mtim.tv_nsec;
}

static bool is_in_scope(const TestRun *test, void *scope)
{
    return !test->scope || g_str_equal(test->scope, scope);
}

static bool is_next(const TestRun *test, void *upcoming)
{
    char ***ids = upcoming;
    bool is_due = g_strcmp0(**ids, test->id) == 0;
    *ids += is_due;
    return is_due;
}

typedef struct {
    const TestPlan *plan;
    GHashTable *ids, *names; /* those planned; names are selectors in lower case */
    json_t *namesakes;
    bool is_past_victim;
} PlanFilter;

enum { MOST_NAMESAKES = 20 };

static bool is_no_namesake(const TestRun *test, void *context)
{
    PlanFilter *filter = context;
    g_autofree char *name = g_utf8_strdown(test->selector ? test->selector : test->id, -1);
    filter->is_past_victim |= g_str_equal(test->id, filter->plan->ids[filter->plan->count - 1]);
    if (g_hash_table_contains(filter->ids, test->id) || !g_hash_table_contains(filter->names, name))
        return true;
    if (!filter->is_past_victim && json_array_size(filter->namesakes) < MOST_NAMESAKES)
        json_array_append_new(filter->namesakes, json_text(test->id));
    return false;
}

/* A subtest cannot run without those above it, and brings along those below. */
static bool is_no_relative(const TestRun *test, void *context)
{
    const PlanFilter *filter = context;
    if (g_hash_table_contains(filter->ids, test->id))
        return true;
    g_autofree char *above = g_strdup(test->id);
    for (char *slash; (slash = strrchr(above, '/'));) {
        *slash = 0;
        if (g_hash_table_contains(filter->ids, above))
            return false;
    }
    return !test->subtests;
}

static void filter_by_plan(Transcript *transcript, const TestPlan *plan,
                           bool (*keep)(const TestRun *, void *))
{
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < plan->count; i++) {
        g_hash_table_add(ids, plan->ids[i]);
        g_hash_table_add(names, g_utf8_strdown(plan->selectors[i], -1));
    }
    transcript_filter(transcript, keep,
                      &(PlanFilter){ plan, ids, names, transcript->namesakes, false });
}

/* Tests that are not in the plan come first, so that they are noticed. */
static int compare_places(const void *a, const void *b, void *places)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(places, ((const TestRun *)a)->id)) -
           GPOINTER_TO_INT(g_hash_table_lookup(places, ((const TestRun *)b)->id));
}

/* A deferred test has no one place in the order, so it gets that of the plan, if the others have
 * kept theirs. */
static void place_deferred(Transcript *transcript, const TestPlan *plan)
{
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < plan->count; i++)
        g_hash_table_insert(places, plan->ids[i], GUINT_TO_POINTER(i + 1));
    const TestRun *serial = NULL;
    bool has_deferred = false;
    for (guint i = 0; i < transcript->tests->len; i++) {
        const TestRun *test = transcript_at(transcript, i);
        has_deferred |= test->is_deferred;
        if (!test->is_deferred && serial && compare_places(serial, test, places) > 0)
            return;
        serial = test->is_deferred ? serial : test;
    }
    if (has_deferred)
        g_array_sort_with_data(transcript->tests, compare_places, places);
}

/* Leaves what can be set against the plan. A filter by name also lets through the namesakes in
 * other packages or programs. */
static Transcript *narrow_to_plan(Transcript *transcript, const Launch *launch)
{
    if (launch->plan->parent && transcript->subtests) {
        g_autoptr(Transcript) outer = transcript;
        transcript = g_steal_pointer(&outer->subtests);
        filter_by_plan(transcript, launch->plan, is_no_relative);
    }
    if (launch->suite->scope)
        transcript_filter(transcript, is_in_scope, (char *)launch->suite->scope);
    if (launch->suite->runner->adds_namesakes)
        filter_by_plan(transcript, launch->plan, is_no_namesake);
    place_deferred(transcript, launch->plan);
    char **upcoming = launch->plan->ids;
    if (launch->suite->runner->adds_tests)
        transcript_filter(transcript, is_next, &upcoming);
    return transcript;
}

Transcript *order_launch(const Launch *launch, ProcessResult *result, GError **error)
{
    g_auto(RunnerCommand) command = { 0 };
    g_auto(Fd) events_fd = prepare(launch, &command, error);
    if (events_fd < 0)
        return NULL;
    g_autoptr(Transcript) transcript = transcript_new();
    LaunchWatch watch = { launch, transcript, .events_fd = events_fd };
    watch.events = lines_start(LINE_LIMIT, read_event, &watch);
    watch.output = lines_start(LINE_LIMIT, read_output, &watch);
    words_add_all(command.words, strings_of(command.watchers));
    g_autofree char *watchers = shell_join(strings_of(command.watchers));
    g_autofree char *line = g_strjoin(" ", launch->shell, watchers, NULL);
    const char *const shell[] = { "/bin/sh", "-c", line, NULL };
    uint64_t start = spool_length(launch->output);
    int64_t stamp = results_stamp(launch->suite);
    g_auto(Fd) list_watch = launch->suite->runner == &runner_list ? watch_list(&command) : -1;
    Process process = {
        .child = { .argv = launch->shell ? shell : strings_of(command.words),
                   .env = (const char *const *)command.env,
                   .dir = launch->suite->dir },
        .kill_timeout = KILL_SECONDS,
        .on_output = on_output,
        .is_stuck = is_stuck,
        .context = &watch,
    };
    bool ran = process_run(&process, result, error);
    read_events(&watch);
    lines_clear(&watch.events);
    lines_clear(&watch.output);
    transcript_close(transcript);
    transcript->is_list_unread = list_watch >= 0 && !fd_is_ready(list_watch, 0);
    int64_t written = results_stamp(launch->suite);
    bool is_stale = launch->suite->results && (!written || written == stamp);
    if (!ran ||
        (launch->suite->runner == &runner_results && !is_stale &&
         !results_transcribe(launch->suite, spool_since(launch->output, start), transcript, error)))
        return NULL;
    return launch->plan ? narrow_to_plan(g_steal_pointer(&transcript), launch)
                        : g_steal_pointer(&transcript);
}
