#include "src/questions/diverge/adapter.h"

#include "src/base/child.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/lines.h"
#include "src/base/secrets.h"
#include "src/base/signals.h"
#include "src/questions/diverge/adapter_watch.h"
#include "src/questions/diverge/confine.h"
#include "src/questions/diverge/run_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum { REQUESTS, ANSWERS, COMPLAINTS, PIPES };
enum { WORDS_PER_POINT = 4 };
enum { TICK_MS = 20, START_SECONDS = 120, MAX_COMPLAINT = 1500, MAX_TRACE_BYTES = 128 << 20 };

struct Adapter {
    char *confined_to;
    char *name, *dir;
    char **argv, **env;
    size_t memory;
    unsigned n_points;
    GPtrArray *description, *context;
    const Outline *other; /* may be NULL */
    GHashTable *lone_globals;
    char *unseen;
    bool compares_files;
    RunFolder *files; /* as loading left them; NULL until then */
    /* Set once a call has left a file: from then on, the folder is read after each call. */
    bool is_in_step;

    /* Of the running process: */
    Child child; /* pid 0: there is none */
    int pipes[PIPES];
    Lines lines;
    GString *complaint; /* its stderr, or its "error" lines */
    bool is_ready, has_refused, has_answered, is_leaving;
    CallWatch watch;

    /* Of the request in hand: */
    const AdapterRequest *request;
    GPtrArray *answers;
    GString *outgoing;
    size_t sent, sendable;
    Trace *trace;
};

Adapter *adapter_new(const AdapterSpec *spec)
{
    /* The protocol moves to descriptors 3 and 4, out of reach of what the code prints or reads. */
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_strv_builder_add_many(argv, "sh", "-c", "exec \"$@\" 3<&0 4>&1 </dev/null >/dev/null",
                            "adapter", NULL);
    g_strv_builder_addv(argv, (const char **)spec->argv);
    g_autofree char *memory = g_strdup_printf("%zu", spec->memory);
    /* What a function returns is stored as it is, so it must not see a token. */
    char **env = secrets_withhold(g_get_environ(), true);
    if (spec->confined_to)
        env = g_environ_setenv(env, "TMPDIR", spec->confined_to, true);
    Adapter *adapter = g_new(Adapter, 1);
    *adapter =
        (Adapter){ .name = g_strdup(spec->name),
                   .dir = g_strdup(spec->dir),
                   .confined_to = g_strdup(spec->confined_to),
                   .argv = g_strv_builder_end(argv),
                   .env = g_environ_setenv(env, "BISECT_MEMORY", memory, true),
                   .memory = spec->memory,
                   .n_points = spec->n_points,
                   .compares_files = spec->compares_files,
                   .lone_globals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                   .description = g_ptr_array_new_with_free_func(g_free),
                   .context = g_ptr_array_new_with_free_func(g_free),
                   .complaint = g_string_new(NULL),
                   .outgoing = g_string_new(NULL) };
    return adapter;
}

/* Gives its exit status, or minus its signal. */
static int end_process(Adapter *adapter)
{
    int status = child_kill(&adapter->child);
    adapter->child.pid = 0;
    for (int i = 0; i < PIPES; i++)
        fd_close(&adapter->pipes[i]);
    lines_clear(&adapter->lines);
    g_clear_pointer(&adapter->trace, trace_free);
    return status;
}

void adapter_stop(Adapter *adapter)
{
    if (adapter && adapter->child.pid)
        end_process(adapter);
}

void adapter_set_arity(Adapter *adapter, int arity)
{
    adapter_stop(adapter);
    adapter->is_ready = false;
    char **word =
        &adapter->argv[g_strv_length(adapter->argv) - WORDS_PER_POINT * adapter->n_points - 1];
    g_free(*word);
    *word = g_strdup_printf("%d", arity);
}

void adapter_set_other(Adapter *adapter, const Outline *other)
{
    adapter->other = other;
}

GHashTable *adapter_lone_globals(const Adapter *adapter)
{
    return adapter->lone_globals;
}

const char *adapter_unseen(const Adapter *adapter)
{
    return adapter->unseen;
}

void adapter_free(Adapter *adapter)
{
    if (!adapter)
        return;
    adapter_stop(adapter);
    g_free(adapter->name);
    g_free(adapter->dir);
    g_free(adapter->unseen);
    g_hash_table_unref(adapter->lone_globals);
    g_clear_pointer(&adapter->files, run_folder_free);
    g_free(adapter->confined_to);
    g_strfreev(adapter->argv);
    g_strfreev(adapter->env);
    g_ptr_array_unref(adapter->description);
    g_ptr_array_unref(adapter->context);
    g_string_free(adapter->complaint, true);
    g_string_free(adapter->outgoing, true);
    g_free(adapter);
}

static bool is_context(const char *word)
{
    return g_str_equal(word, "arguments") || g_str_equal(word, "frame");
}

GPtrArray *adapter_said(const Adapter *adapter, const char *word)
{
    const GPtrArray *lines = is_context(word) ? adapter->context : adapter->description;
    GPtrArray *found = g_ptr_array_new();
    for (unsigned i = 0; i < lines->len; i++) {
        char *line = lines->pdata[i];
        if (g_str_has_prefix(line, word) && line[strlen(word)] == ' ')
            g_ptr_array_add(found, line + strlen(word) + 1);
    }
    return found;
}

static bool has_open_inputs(const Adapter *adapter)
{
    return adapter->answers->len < adapter->request->inputs->len;
}

/* Lets the next request go, or all of them. */
static void release_requests(Adapter *adapter)
{
    const char *next = adapter->outgoing->str + adapter->sendable;
    adapter->sendable = adapter->is_in_step && *next ? adapter->sendable + strcspn(next, "\n") + 1
                                                     : adapter->outgoing->len;
}

static void take_files(Adapter *adapter, Trace *trace, CallEnding ending)
{
    g_auto(GStrv) lines = run_folder_take_changes(adapter->files);
    for (char **line = lines; *line && ending <= END_RAISE; line++)
        trace_add_line(&trace->effects, *line, strlen(*line));
    release_requests(adapter);
}

static void finish_call(Adapter *adapter, CallEnding ending, const char *detail)
{
    Trace *trace = adapter->trace ? g_steal_pointer(&adapter->trace) : trace_new();
    if (ending == END_RETURN && !adapter->n_points)
        trace_add(trace, 0, detail, strlen(detail));
    bool is_shown = g_str_equal(adapter->request->verb, "show");
    trace_end(trace, ending, ending != END_RETURN || is_shown ? detail : "");
    if (adapter->is_in_step)
        take_files(adapter, trace, ending);
    g_ptr_array_add(adapter->answers, trace);
    adapter->has_answered = true;
    adapter->watch = (CallWatch){ 0 };
}

static bool take_value(Adapter *adapter, const char *line, const char *end)
{
    unsigned point = 0;
    const char *at = line + 2;
    for (; at < end && g_ascii_isdigit(*at) && point < adapter->n_points; at++)
        point = 10 * point + (*at - '0');
    if (point >= adapter->n_points || at == end || *at != ' ')
        return false;
    if (adapter->trace->texts->len > MAX_TRACE_BYTES)
        adapter->trace->is_cut = true;
    else
        trace_add(adapter->trace, point, at + 1, end - at - 1);
    return true;
}

static void take_effect(Adapter *adapter, const char *text)
{
    if (adapter->other && g_str_has_prefix(text, "global ")) {
        const char *start = text + strlen("global ");
        g_autofree char *name = g_strndup(start, strcspn(start, " "));
        if (!outline_has_global(adapter->other, name)) {
            g_hash_table_add(adapter->lone_globals, g_steal_pointer(&name));
            return;
        }
    }
    trace_add_line(&adapter->trace->effects, text, strlen(text));
}

static bool take_answer_line(Adapter *adapter, const char *line, size_t length)
{
    if (!has_open_inputs(adapter))
        return false;
    if (!adapter->trace)
        adapter->trace = trace_new();
    if (length > 2 && line[0] == 'v' && line[1] == ' ')
        return take_value(adapter, line, line + length);
    g_autofree char *word = g_strndup(line, length);
    char *rest = strchrnul(word, ' ');
    if (*rest)
        *rest++ = '\0';
    for (CallEnding ending = 0; ending < ENDINGS; ending++) {
        if (g_str_equal(word, ending_names[ending])) {
            finish_call(adapter, ending, rest);
            return true;
        }
    }
    if (g_str_equal(word, "cut"))
        adapter->trace->is_cut = true;
    else if (g_str_equal(word, "heavy"))
        adapter->trace->is_heavy = true;
    else if (g_str_equal(word, "opaque"))
        adapter->trace->is_opaque = true;
    else if (g_str_equal(word, "misfit"))
        adapter->trace->is_misfit = true;
    else if (g_str_equal(word, "effect"))
        take_effect(adapter, rest);
    else if (g_str_equal(word, "aside"))
        trace_add_line(&adapter->trace->asides, rest, strlen(rest));
    else if (g_str_equal(word, "unseen"))
        adapter->unseen = adapter->unseen ? adapter->unseen : g_strdup(rest);
    else if (g_str_equal(word, "cover") || g_str_equal(word, "hint"))
        trace_add_line(&adapter->trace->news, line, length);
    else if (g_str_equal(word, "restart"))
        adapter->is_leaving = true;
    else if (is_context(word))
        g_ptr_array_add(adapter->context, g_strndup(line, length));
    else
        return false;
    return true;
}

static void take_opening_line(Adapter *adapter, const char *line, size_t length)
{
    g_autofree char *text = g_strndup(line, length);
    if (g_str_equal(text, "ready")) {
        adapter->is_ready = true;
        if (adapter->compares_files && !adapter->files)
            adapter->files = run_folder_new(adapter->dir);
        release_requests(adapter);
        adapter->watch = (CallWatch){ 0 };
    } else if (g_str_has_prefix(text, "error ")) {
        if (!adapter->has_refused)
            g_string_truncate(adapter->complaint, 0);
        adapter->has_refused = true;
        g_string_append_printf(adapter->complaint, "%s\n", text + strlen("error "));
    } else {
        g_ptr_array_add(adapter->description, g_steal_pointer(&text));
    }
}

static bool take_line(const char *line, size_t length, void *context, GError **error)
{
    Adapter *adapter = context;
    if (!adapter->is_ready)
        take_opening_line(adapter, line, length);
    else if (!take_answer_line(adapter, line, length))
        return fail(error, "%s: the adapter sent a line that the protocol does not allow: %.*s",
                    adapter->name, (int)MIN(length, 60), line);
    return true;
}

static void queue_open_inputs(Adapter *adapter)
{
    g_string_truncate(adapter->outgoing, 0);
    adapter->sent = adapter->sendable = 0;
    adapter->watch = (CallWatch){ 0 };
    for (unsigned i = adapter->answers->len; i < adapter->request->inputs->len; i++) {
        g_string_append_c(g_string_append(adapter->outgoing, adapter->request->verb), ' ');
        g_string_append(adapter->outgoing, adapter->request->inputs->pdata[i]);
        g_string_append_c(adapter->outgoing, '\n');
    }
    if (adapter->is_ready)
        release_requests(adapter);
}

static bool start_process(Adapter *adapter, GError **error)
{
    if (adapter->is_in_step) { /* so that each process loads the code in an empty folder */
        g_clear_pointer(&adapter->files, run_folder_free);
        if (!remove_tree(adapter->dir, error) || !make_dirs(adapter->dir, error))
            return false;
    }
    g_auto(Fd) rules = adapter->confined_to ? confine_to_folder(adapter->confined_to, error) : -1;
    if (adapter->confined_to && rules < 0)
        return fail_prefixed(error, "it is called only if --function names it, since ");
    int theirs[PIPES];
    for (int i = 0; i < PIPES; i++) {
        int ends[2];
        if (pipe2(ends, O_CLOEXEC) != 0)
            return fail_errno(error, "cannot make a pipe");
        theirs[i] = ends[i != REQUESTS];
        adapter->pipes[i] = ends[i == REQUESTS];
        fcntl(adapter->pipes[i], F_SETFL, O_NONBLOCK);
    }
    ChildSpec spec = { .argv = (const char *const *)adapter->argv,
                       .env = (const char *const *)adapter->env,
                       .dir = adapter->dir,
                       .confinement = rules >= 0 ? &rules : NULL };
    bool started = child_start(&adapter->child, &spec, theirs, error);
    for (int i = 0; i < PIPES; i++)
        close(theirs[i]);
    if (!started) {
        adapter->child.pid = 0;
        return false;
    }
    adapter->lines = lines_start(G_MAXINT, take_line, adapter);
    adapter->is_ready = adapter->has_refused = adapter->has_answered = adapter->is_leaving = false;
    g_string_truncate(adapter->complaint, 0);
    g_ptr_array_set_size(adapter->description, 0);
    queue_open_inputs(adapter);
    return true;
}

static void read_complaints(Adapter *adapter)
{
    char block[1 << 16];
    ssize_t length = read(adapter->pipes[COMPLAINTS], block, sizeof block);
    size_t room = MAX_COMPLAINT - MIN(adapter->complaint->len, MAX_COMPLAINT);
    if (length > 0 && !adapter->has_refused)
        g_string_append_len(adapter->complaint, block, (gssize)MIN((size_t)length, room));
    if (length == 0)
        fd_close(&adapter->pipes[COMPLAINTS]);
}

/* `ending` is END_CRASH if the process went by itself. */
static bool lose_process(Adapter *adapter, CallEnding ending, GError **error)
{
    if (!adapter->is_ready)
        read_complaints(adapter);
    int status = end_process(adapter);
    if (!adapter->is_ready) {
        const char *why = g_strstrip(adapter->complaint->str);
        if (g_str_has_prefix(why, adapter->name) && why[strlen(adapter->name)] == ':')
            return fail(error, "%s", why);
        return fail(error, "%s: %s", adapter->name,
                    ending == END_TIMEOUT  ? "loading it did not finish"
                    : ending == END_MEMORY ? "loading it took more than --memory"
                    : *why                 ? why
                                           : "the adapter ended before it was ready");
    }
    /* What earlier calls leaked is not this one's fault: it gets a fresh process. */
    bool is_blameless = adapter->is_leaving || (ending == END_MEMORY && adapter->has_answered);
    if (!has_open_inputs(adapter) || (is_blameless && adapter->has_answered))
        return true;
    g_autofree char *cause = status < 0 ? g_strdup_printf("SIG%s", sigabbrev_np(-status))
                                        : g_strdup_printf("exit %d", status);
    finish_call(adapter, ending, ending == END_CRASH ? cause : "");
    return true;
}

static bool exchange(Adapter *adapter, const struct pollfd ready[PIPES + 1], GError **error)
{
    if (ready[REQUESTS].revents) {
        ssize_t written = write(adapter->pipes[REQUESTS], adapter->outgoing->str + adapter->sent,
                                adapter->sendable - adapter->sent);
        if (written >= 0 || errno == EPIPE)
            adapter->sent = written >= 0 ? adapter->sent + written : adapter->sendable;
    }
    if (ready[COMPLAINTS].revents)
        read_complaints(adapter);
    bool has_ended = ready[PIPES].revents;
    if (!ready[ANSWERS].revents && !has_ended)
        return true;
    char block[1 << 16];
    ssize_t length = read(adapter->pipes[ANSWERS], block, sizeof block);
    if (length > 0)
        return lines_feed(block, length, &adapter->lines, error);
    if (!has_ended) /* it has closed the pipe: give it a moment to tell its own status */
        fd_is_ready(adapter->child.pidfd, 1000);
    return lose_process(adapter, END_CRASH, error);
}

static bool check_limits(Adapter *adapter, GError **error)
{
    double limit = adapter->is_ready ? adapter->request->limit : START_SECONDS;
    CallEnding ending =
        call_watch_check(&adapter->watch, adapter->child.pid, limit, adapter->memory);
    return ending == END_RETURN || lose_process(adapter, ending, error);
}

static bool is_busy(const Adapter *adapter)
{
    return adapter && (has_open_inputs(adapter) || !adapter->is_ready);
}

static bool wait_once(Adapter *const adapters[2], gint64 *next_check, GError **error)
{
    struct pollfd fds[2 * (PIPES + 1) + 1];
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
        fds[i] = (struct pollfd){ .fd = -1, .events = POLLIN };
    fds[G_N_ELEMENTS(fds) - 1].fd = signals_fd(INTERRUPT_FIRST);
    for (int side = 0; side < 2; side++) {
        Adapter *adapter = adapters[side];
        if (!is_busy(adapter))
            continue;
        if (!adapter->child.pid && !start_process(adapter, error))
            return false;
        struct pollfd *own = fds + side * (PIPES + 1);
        if (adapter->sent < adapter->sendable)
            own[REQUESTS] = (struct pollfd){ adapter->pipes[REQUESTS], POLLOUT, 0 };
        own[ANSWERS].fd = adapter->pipes[ANSWERS];
        own[COMPLAINTS].fd = adapter->pipes[COMPLAINTS];
        own[PIPES].fd = adapter->child.pidfd;
    }
    poll(fds, G_N_ELEMENTS(fds), TICK_MS);
    if (signals_caught())
        return fail(error, "interrupted");
    bool is_due = g_get_monotonic_time() >= *next_check;
    if (is_due)
        *next_check = g_get_monotonic_time() + TICK_MS * G_TIME_SPAN_MILLISECOND;
    for (int side = 0; side < 2; side++) {
        Adapter *adapter = adapters[side];
        if (is_busy(adapter) && !exchange(adapter, fds + side * (PIPES + 1), error))
            return false;
        if (is_due && is_busy(adapter) && adapter->child.pid && !check_limits(adapter, error))
            return false;
    }
    return true;
}

static bool ask_once(Adapter *const adapters[2], const AdapterRequest *request,
                     GPtrArray *const answers[2], GError **error)
{
    for (int side = 0; side < 2; side++) {
        if (!adapters[side])
            continue;
        adapters[side]->request = request;
        adapters[side]->answers = answers[side];
        g_ptr_array_set_size(adapters[side]->context, 0);
        queue_open_inputs(adapters[side]);
    }
    bool is_well = true;
    gint64 next_check = g_get_monotonic_time() + (request->inputs->len > 1 ? 0 : 1000 * TICK_MS);
    while (is_well && (is_busy(adapters[0]) || is_busy(adapters[1])) &&
           (!request->deadline || g_get_monotonic_time() < request->deadline))
        is_well = wait_once(adapters, &next_check, error);
    for (int side = 0; side < 2; side++)
        if (is_busy(adapters[side]) || (adapters[side] && adapters[side]->is_leaving))
            adapter_stop(adapters[side]);
    return is_well;
}

bool adapters_ask(Adapter *const adapters[2], const AdapterRequest *request,
                  GPtrArray *const answers[2], GError **error)
{
    if (!ask_once(adapters, request, answers, error))
        return false;
    /* Nothing tells which of these calls left a file, so they are all made again, in step. */
    Adapter *writers[2] = { NULL, NULL };
    for (int side = 0; side < 2; side++) {
        Adapter *adapter = adapters[side];
        if (!adapter || adapter->is_in_step || !adapter->files ||
            !run_folder_has_changed(adapter->files))
            continue;
        adapter_stop(adapter);
        adapter->is_in_step = true;
        g_ptr_array_set_size(answers[side], 0);
        writers[side] = adapter;
    }
    return ask_once(writers, request, answers, error);
}
