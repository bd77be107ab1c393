/* `go test`, or a binary that it built. Go shuffles before it filters, so a subset keeps the order
 * of the same seed. Subtests go with their top-level test. */
#include "generated/shims.h"
#include "src/base/error.h"
#include "src/base/process.h"
#include "steps/runners/words.h"

#include <string.h>

enum { PATTERN_LIMIT = 120 * 1024 }; /* Linux caps one argument at 128 KiB */

static const char *const SWITCHES[] = {
    "a",        "asan",     "benchmem",   "buildvcs",   "cover", "failfast",
    "fullpath", "json",     "linkshared", "modcacherw", "msan",  "race",
    "short",    "trimpath", "v",          "work",       "x",     NULL,
};

/* Follows the test that `name` begins with. Of a subtest, only the start is noted. */
static void note_test(Transcript *transcript, const char *name, bool starts, TestState state,
                      double seconds)
{
    size_t length = strcspn(name, " /");
    bool is_subtest = name[length] == '/';
    const char *id = transcript_text(transcript, name, (gssize)length);
    TestRun *open = transcript_find_open(transcript, id);
    if (starts && !is_subtest)
        transcript_start(transcript, id);
    else if (starts && open)
        open->subtests++;
    else if (!is_subtest)
        transcript_update(transcript, id, state, seconds);
}

static void read_line(Transcript *transcript, const char *line)
{
    static const char START[] = "=== RUN   ";
    static const struct {
        const char *mark;
        TestState state;
    } marks[] = {
        { START, TEST_RUNNING },        { "=== PAUSE ", TEST_WAITING },
        { "=== CONT  ", TEST_RUNNING }, { "--- PASS: ", TEST_PASSED },
        { "--- FAIL: ", TEST_FAILED },  { "--- SKIP: ", TEST_SKIPPED },
    };
    transcript->runner = runner_go.name;
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        const char *found = strstr(line, marks[i].mark), *time = strrchr(line, '(');
        if (found)
            note_test(transcript, found + strlen(marks[i].mark), marks[i].mark == START,
                      marks[i].state, time ? g_ascii_strtod(time + 1, NULL) : 0);
    }
    if (g_str_has_prefix(line, "-test.shuffle "))
        transcript->seed = transcript_text(transcript, strchr(line, ' ') + 1, -1);
    if (g_str_has_prefix(line, "ok  \t") || g_str_has_prefix(line, "FAIL\t"))
        transcript_end_scope(
            transcript, transcript_text(transcript, line + 5, (gssize)strcspn(line + 5, "\t ")));
}

/* The index of the word after `go test`; 0 for a test binary. */
static guint find_arguments(const GPtrArray *words)
{
    for (guint i = 1; i < words->len; i++)
        if (g_str_equal(words->pdata[i], "test") &&
            words_name_program((const char *[]){ words->pdata[i - 1], NULL }, "go"))
            return i + 1;
    return 0;
}

/* Gives a flag, in any spelling, this value: "" for a switch, NULL to just remove it. */
static void set_flag(GPtrArray *words, const char *name, const char *value)
{
    static const char *const prefixes[] = { "-", "--", "-test.", "--test." };
    guint at = find_arguments(words);
    for (size_t i = at ? 0 : 2; i < G_N_ELEMENTS(prefixes); i++) {
        g_autofree char *flag = g_strconcat(prefixes[i], name, NULL);
        words_drop_flag(words, flag, !g_strv_contains(SWITCHES, name));
    }
    if (value)
        g_ptr_array_insert(words, at ? (int)at : -1,
                           g_strconcat(at ? "-" : "-test.", name, *value ? "=" : "", value, NULL));
}

static bool takes_next_word(const char *flag)
{
    const char *name = flag + strspn(flag, "-");
    name += g_str_has_prefix(name, "test.") ? strlen("test.") : 0;
    return !strchr(name, '=') && !g_strv_contains(SWITCHES, name);
}

/* The packages are the first stretch of words that are neither flags nor their values. */
static void set_package(GPtrArray *words, const char *package)
{
    guint at = find_arguments(words);
    if (!at || !package)
        return;
    while (at < words->len && *(char *)words->pdata[at] == '-') {
        if (g_str_equal(words->pdata[at], "-args"))
            return;
        at += 1 + takes_next_word(words->pdata[at]);
    }
    guint end = at;
    while (end < words->len && *(char *)words->pdata[end] != '-')
        end++;
    bool is_many = end > at + 1 || (end > at && strstr(words->pdata[at], "..."));
    if (is_many && !g_str_has_suffix(words->pdata[at], ".go")) {
        g_ptr_array_remove_range(words, at, end - at);
        g_ptr_array_insert(words, (int)at, g_strdup(package));
    }
}

static void pin_order(const TestSuite *suite, GPtrArray *words)
{
    set_package(words, suite->scope);
    set_flag(words, "json", NULL);
    if (suite->seed)
        set_flag(words, "shuffle", suite->seed);
    set_flag(words, "count", "1"); /* also turns off the cache of results */
    set_flag(words, "v", "");
}

static char *run_pattern(const TestPlan *plan)
{
    g_autofree char *names = g_strjoinv("|", plan->selectors);
    return g_strdup_printf("^(%s)$", names);
}

/* Writes the shim, and the overlay that makes it a file of the package. Returns the overlay. */
static char *write_overlay(const TestSuite *suite, const RunnerCommand *command, GError **error)
{
    guint at = find_arguments(command->words);
    if (!at || !suite->scope)
        return fail_null(error,
                         "these tests' names do not fit on the command line of a test binary: "
                         "use `go test` itself");
    const char *list[] = { command->words->pdata[at - 2], "list",       "-find", "-f",
                           "{{.Name}} {{.Dir}}",          suite->scope, NULL };
    g_autofree char *found =
        process_capture(&(ChildSpec){ .argv = list, .dir = suite->dir }, NULL, error);
    if (!found)
        return NULL;
    g_auto(GStrv) name_and_dir = g_strsplit(g_strchomp(found), " ", 2);
    if (g_strv_length(name_and_dir) != 2)
        return fail_null(error, "`go list` does not know the package %s", suite->scope);
    g_autoptr(GString) shim = g_string_new(shims_file("bisector_order.go"));
    g_string_replace(shim, "PACKAGE", name_and_dir[0], 1);
    g_autofree char *source = command_write(command, "bisector_order.go", shim->str, error);
    g_autofree char *target = g_build_filename(name_and_dir[1], "bisector_order_test.go", NULL);
    g_autoptr(json_t) overlay = json_pack("{s{ss}}", "Replace", target, source);
    g_autofree char *text = json_serialise(overlay, 0);
    return source ? command_write(command, "overlay.json", text, error) : NULL;
}

static bool pass_in_file(const TestSuite *suite, const char *pattern, RunnerCommand *command,
                         GError **error)
{
    g_autofree char *overlay = write_overlay(suite, command, error);
    if (!overlay || !command_pass_file(command, "BISECT_PATTERN", "pattern.txt", pattern, error))
        return false;
    set_flag(command->words, "run", NULL);
    set_flag(command->words, "vet", "off"); /* vet cannot see overlays */
    set_flag(command->words, "overlay", overlay);
    return true;
}

static bool prepare(const TestSuite *suite, const TestPlan *plan, RunnerCommand *command,
                    GError **error)
{
    pin_order(suite, command->words);
    if (!plan)
        return true;
    set_flag(command->words, "failfast", NULL);
    g_autofree char *pattern = run_pattern(plan);
    if (strlen(pattern) > PATTERN_LIMIT)
        return pass_in_file(suite, pattern, command, error);
    set_flag(command->words, "run", pattern);
    return true;
}

static char *reproduce(const TestSuite *suite, const TestPlan *plan, G_GNUC_UNUSED guint attempt)
{
    GPtrArray *words = words_new(suite->argv);
    g_autofree char *pattern = run_pattern(plan);
    set_flag(words, "run", pattern);
    pin_order(suite, words);
    return words_finish(words);
}

const OrderRunner runner_go = { "go", true, false, 1, prepare, read_line, reproduce };
