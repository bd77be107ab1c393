/* `go test -json`: events of many packages and parallel tests, interleaved. */
#include "steps/parsers/findings.h"
#include "steps/parsers/gobench.h"
#include "steps/parsers/gotest_event.h"

/* The current attempt of a test, or the current run of a package. */
typedef struct GoTest GoTest;
struct GoTest {
    Entry *entry;
    GoTest *parent;  /* NULL for a package */
    GoTest *earlier; /* a package's tests, last begun first */
    GoTest *latest;  /* the child begun last */
    bool is_parallel, is_chained, is_open, is_paused, has_children, has_failure;
    bool has_lost_events; /* a package's */
    bool has_printed_end; /* though no event told of it */
    Outcome printed;
    Entry *last_failed; /* of the tests below it */
    GoTest *benchmark;  /* a package's: its name is printed, and its numbers are still to come */
    GString *output;    /* still escaped; NULL if there is none */
};

typedef struct {
    Findings *findings;
    GPtrArray *packages;
    GoTest *package, *test; /* those of the last event, which most events repeat */
    GString *buffer, *build_output;
} Go;

static void *start(Findings *findings)
{
    Go *go = findings_allocate(findings, sizeof(Go));
    go->findings = findings;
    go->packages = g_ptr_array_new();
    go->buffer = findings_string(findings);
    go->build_output = findings_string(findings);
    return go;
}

static bool is_named(const GoTest *test, Slice name)
{
    return test && slice_equal(test->entry->name, name);
}

static GoTest *look_up(Go *go, Entry *parent, Slice name)
{
    Entry *entry = findings_entry(go->findings, parent, name);
    if (!entry->state) {
        GoTest *test = entry->state = findings_allocate(go->findings, sizeof(GoTest));
        test->entry = entry;
    }
    return entry->state;
}

static GoTest *find_package(Go *go, Slice name)
{
    if (is_named(go->package, name))
        return go->package;
    GoTest *package = look_up(go, go->findings->root, go_unescape(name, go->buffer));
    package->entry->joint = '.';
    if (!package->is_chained)
        g_ptr_array_add(go->packages, package);
    package->is_chained = true;
    go->test = NULL;
    return go->package = package;
}

/* A subtest's own name may hold slashes, so its parent is the nearest prefix that is running. */
static GoTest *find_parent(Go *go, Slice name)
{
    for (int depth = 0; depth < RESULT_DEPTH_LIMIT && slice_length(name) < CASE_NAME_LIMIT;
         depth++) {
        name.end = memrchr(name.at, '/', slice_length(name));
        if (!name.end)
            break;
        Entry *entry = findings_look_up(go->findings, go->package->entry, name);
        if (entry && ((GoTest *)entry->state)->is_open)
            return entry->state;
    }
    return go->package;
}

static GoTest *find_test(Go *go, Slice name)
{
    if (!is_named(go->test, name))
        go->test = look_up(go, go->package->entry, go_unescape(name, go->buffer));
    return go->test;
}

static void begin_test(Go *go, GoTest *test)
{
    test->is_open = true;
    test->parent = find_parent(go, test->entry->name);
    test->parent->has_children = true;
    test->parent->latest = test;
    test->is_parallel = false;
    test->entry->latest = OUTCOME_COUNT;
    if (!test->is_chained) {
        test->earlier = go->package->earlier;
        go->package->earlier = test;
        test->is_chained = true;
    }
}

static void reset(GoTest *test)
{
    test->is_open = test->is_paused = test->has_children = test->has_failure = false;
    test->has_printed_end = false;
    test->last_failed = NULL;
    if (test->output)
        g_string_free(g_steal_pointer(&test->output), true);
}

static Slice output_of(Go *go, const GoTest *test)
{
    return test->output ? go_unescape(slice_of_string(test->output), go->buffer) : slice_of("");
}

/* Counts a leaf, or a parent that failed on its own. */
static void end_test(Go *go, GoTest *test, Outcome outcome, const char *cause)
{
    bool has_failed = outcome == OUTCOME_FAILED;
    if (has_failed && !test->has_failure && !test->entry->message) {
        entry_explain(test->entry, output_of(go, test));
        entry_explain(test->entry, slice_of(cause));
    }
    /* Newer Go gives a subtest's panic to its parent, after the subtest has ended. */
    if (test->last_failed && test->output && g_str_has_prefix(test->output->str, "panic: "))
        entry_explain(test->last_failed, output_of(go, test));
    if (!test->has_children)
        entry_count(test->entry, outcome);
    else if (has_failed && !test->has_failure)
        entry_count(test->entry, OUTCOME_ERROR);
    if (test->parent && (has_failed || test->has_failure)) {
        test->parent->has_failure = true;
        test->parent->last_failed = test->last_failed ? test->last_failed : test->entry;
    }
    reset(test);
}

/* Subtests report only when their parent does. One that a sibling has followed is over. */
static bool is_over(const GoTest *test)
{
    for (; test->parent && test->parent->parent; test = test->parent)
        if (!test->is_parallel && test->parent->latest != test)
            return true;
    return false;
}

/* Benchmarks report no end, and a paused test was never reached. */
static void end_open_tests(Go *go, GoTest *package, bool has_died)
{
    for (GoTest *test = g_steal_pointer(&package->earlier); test; test = test->earlier) {
        bool was_running =
            test->is_open && !test->is_paused && !slice_starts(test->entry->name, "Benchmark");
        if (test->has_printed_end)
            end_test(go, test, test->printed, "");
        else if (was_running && has_died && !is_over(test))
            end_test(go, test, OUTCOME_FAILED, "it never reported a result");
        else if (was_running && !has_died)
            findings_gap(go->findings, "%s never reported a result", test->entry->name.at);
        reset(test);
        test->is_chained = false;
    }
}

static void end_package(Go *go, GoTest *package, bool has_failed)
{
    end_open_tests(go, package, has_failed);
    if (has_failed && package->has_children && !slice_is_empty(package->entry->name)) {
        end_test(go, package, OUTCOME_FAILED, "the package failed outside its tests");
    } else if (has_failed && !package->has_failure) {
        Slice output = output_of(go, package);
        findings_fault(go->findings, "package %s failed outside its tests: %.*s",
                       package->entry->name.at, SLICE_ARGS(output));
    }
    reset(package);
}

/* Keeps the last lines, or else the start of a panic. */
static void keep_output(GString *kept, Slice output)
{
    bool is_full = kept->len + slice_length(output) > CASE_MESSAGE_LIMIT;
    if (g_str_has_prefix(kept->str, "panic: ")) {
        if (is_full)
            return;
    } else if (is_full || slice_starts(output, "panic: ")) {
        g_string_truncate(kept, 0);
    }
    g_string_append_len(kept, output.at, MIN(slice_length(output), 4 * CASE_MESSAGE_LIMIT));
}

static bool is_framing(Slice output)
{
    return slice_starts(output, "=== ") || slice_starts(output, "--- ") ||
           slice_starts(output, "FAIL\\") || slice_starts(output, "PASS\\");
}

/* Before Go 1.20, "--- PASS: NAME (0.00s)" gives no event if the test's last output had no line
 * end, and then nor do its subtests' lines. Returns the output that came before it. */
static Slice read_printed_end(Go *go, GoTest *package, Slice output)
{
    static const OutcomeWord words[] = {
        { "PASS:", OUTCOME_PASSED },
        { "FAIL:", OUTCOME_FAILED },
        { "SKIP:", OUTCOME_SKIPPED },
        { 0 },
    };
    for (Slice rest = output; (rest.at = slice_find(rest, "--- ")); rest.at++) {
        Slice line = { rest.at + strlen("--- "), rest.end };
        int outcome = outcome_of_word(words, slice_take_word(&line));
        Entry *entry = outcome < 0
                           ? NULL
                           : findings_look_up(go->findings, package->entry,
                                              go_unescape(slice_take_word(&line), go->buffer));
        GoTest *test = entry ? entry->state : NULL;
        if (!test || !test->is_open)
            continue;
        package->has_lost_events = test->has_printed_end = true;
        test->printed = outcome;
        test->parent->has_failure |= outcome == OUTCOME_FAILED;
        return (Slice){ output.at, rest.at };
    }
    return output;
}

/* Go replays the events of the package's last pass, and says so only at their end. */
static void discount_cached(Go *go, const GoTest *package)
{
    for (GoTest *test = package->earlier; test; test = test->earlier) {
        entry_take_back(test->entry);
        reset(test);
    }
    findings_gap(go->findings,
                 "package %s did not run: its results are cached. Give go test -count=1",
                 package->entry->name.at);
}

/* A benchmark's name and its numbers may come in one event or in two. */
static void read_benchmark(Go *go, GoTest *package, Slice escaped)
{
    if (!package->benchmark && !slice_starts(escaped, "Benchmark"))
        return;
    if (slice_ends(escaped, "\\n"))
        escaped.end -= strlen("\\n");
    Slice text = go_unescape(escaped, go->buffer), rest = text;
    Slice name = slice_take_word(&rest);
    if (slice_starts(text, "Benchmark") && slice_find_byte(text, '\t')) {
        package->benchmark = look_up(go, package->entry, name);
        text = rest;
    }
    text = slice_trim(text);
    if (package->benchmark && gobench_is_result(text)) {
        gobench_add_numbers(go->findings, package->benchmark->entry, text);
        package->benchmark = NULL;
    }
}

static void read_output(Go *go, const GoEvent *event)
{
    Slice output = slice_trim(event->output);
    if (is_framing(output) && !(go->package && go->package->has_lost_events))
        return;
    GoTest *package = find_package(go, event->package);
    read_benchmark(go, package, output);
    if (slice_ends(output, "s)\\n"))
        output = read_printed_end(go, package, output);
    if (slice_is_empty(event->test) && slice_starts(output, "ok ") &&
        slice_find(output, "\\t(cached)"))
        discount_cached(go, package);
    if (is_framing(output))
        return;
    GoTest *test = slice_is_empty(event->test) ? package : find_test(go, event->test);
    if (test->entry->message || (test != package && !test->is_open))
        return;
    if (!test->output)
        test->output = g_string_new(NULL);
    keep_output(test->output, output);
}

static void read_event(Go *go, const GoEvent *event)
{
    Slice action = event->action;
    bool has_failed = slice_is(action, "fail"), is_skipped = slice_is(action, "skip");
    bool has_ended = has_failed || is_skipped || slice_is(action, "pass");
    bool is_pause = slice_is(action, "pause"), is_run = slice_is(action, "run");
    bool is_start = slice_is(action, "start");
    if (!has_ended && !is_pause && !is_run && !is_start && !slice_is(action, "cont"))
        return;
    GoTest *package = find_package(go, event->package);
    package->is_open = true;
    if (slice_is_empty(event->test)) {
        if (has_ended)
            end_package(go, package, has_failed);
        else if (is_start)
            end_open_tests(go, package, true);
        return;
    }
    GoTest *test = find_test(go, event->test);
    if (is_run && test->is_open && !slice_starts(test->entry->name, "Benchmark"))
        end_test(go, test, test->has_printed_end ? test->printed : OUTCOME_FAILED,
                 "it never reported a result");
    if (!test->is_open && (is_run || has_ended))
        begin_test(go, test);
    test->is_paused = is_pause && test->is_open;
    test->is_parallel |= is_pause;
    if (has_ended)
        end_test(go, test,
                 has_failed   ? OUTCOME_FAILED
                 : is_skipped ? OUTCOME_SKIPPED
                              : OUTCOME_PASSED,
                 "");
}

static void read_other_line(Go *go, Slice text)
{
    if (slice_find(text, "\"Action\"") || slice_starts(text, "{\"Time\""))
        findings_gap(go->findings, "an event is cut off or damaged");
    else if (slice_starts(text, "FAIL") && slice_ends(text, " failed]"))
        findings_fault(go->findings, "%.*s", SLICE_ARGS(text)); /* before Go 1.24 */
}

static bool read_line(const char *bytes, size_t length, void *context, GError **error G_GNUC_UNUSED)
{
    Go *go = context;
    Slice text = { bytes, bytes + length };
    const char *open = slice_starts(text, "{") ? bytes : slice_find(text, "{\"");
    GoEvent event;
    go->findings->line++;
    if (!open || !go_event_parse((Slice){ open, text.end }, &event)) {
        read_other_line(go, text);
    } else if (slice_is(event.action, "output")) {
        read_output(go, &event);
    } else if (slice_is(event.action, "build-output")) {
        keep_output(go->build_output, event.output);
    } else if (slice_is(event.action, "build-fail")) {
        Slice output = go_unescape(slice_of_string(go->build_output), go->buffer);
        findings_fault(go->findings, "the build failed: %.*s", SLICE_ARGS(output));
    } else {
        read_event(go, &event);
    }
    return true;
}

static void finish(void *context)
{
    Go *go = context;
    for (size_t i = 0; i < go->packages->len; i++) {
        GoTest *package = go->packages->pdata[i];
        if (package->is_open)
            findings_gap(go->findings, "package %s never ended, so results may be missing",
                         package->entry->name.at);
        end_open_tests(go, package, true);
        reset(package);
    }
    g_ptr_array_unref(go->packages);
}

const ResultFormat format_gotest = { "gotest", start, NULL, read_line, finish };
