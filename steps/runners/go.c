/* `go test`, or a binary that it built. Go shuffles before it filters, so a subset keeps the order
 * of the same seed. A plan holds top-level tests, or subtests of one, at any depth. */
#include "generated/shims.h"
#include "src/base/error.h"
#include "src/base/process.h"
#include "steps/runners/words.h"

#include <string.h>

static const char *const SWITCHES[] = {
    "a",        "asan",     "benchmem",   "buildvcs",   "cover", "failfast",
    "fullpath", "json",     "linkshared", "modcacherw", "msan",  "race",
    "short",    "trimpath", "v",          "work",       "x",     NULL,
};

/* Counts a subtest for each open test above it. */
static void count_subtest(Transcript *transcript, const char *name)
{
    for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/')) {
        TestRun *open =
            transcript_find_open(transcript, transcript_text(transcript, name, slash - name));
        if (open)
            open->subtests++;
    }
}

static void note_test(Transcript *transcript, const char *text, bool starts, TestState state,
                      double seconds)
{
    g_autofree char *name = g_strndup(text, strcspn(text, " "));
    if (strchr(name, '/') && !transcript->subtests)
        transcript->subtests = transcript_new();
    Transcript *own = strchr(name, '/') ? transcript->subtests : transcript;
    const char *id = transcript_text(own, name, -1);
    if (!starts) {
        transcript_update(own, id, state, seconds);
        return;
    }
    transcript_start(own, id);
    if (own != transcript) {
        count_subtest(transcript, name);
        count_subtest(own, name);
    }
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

/* Past a -C and its folder, which must come before any other flag. */
static guint skip_folder(const GPtrArray *words, guint at)
{
    const char *word = at < words->len ? words->pdata[at] : "";
    word += g_str_has_prefix(word, "--");
    return MIN(words->len, at + (g_str_equal(word, "-C") ? 2 : g_str_has_prefix(word, "-C=")));
}

/* The index of `go` in `go test`; the length of the words for a test binary. */
static guint find_go(const GPtrArray *words)
{
    for (guint i = 0; i < words->len; i++) {
        guint verb = skip_folder(words, i + 1);
        if (verb < words->len && g_str_equal(words->pdata[verb], "test") &&
            words_name_program((const char *[]){ words->pdata[i], NULL }, "go"))
            return i;
    }
    return words->len;
}

/* Where flags go after `go test`; 0 for a test binary. */
static guint find_arguments(const GPtrArray *words)
{
    guint go = find_go(words);
    return go < words->len ? skip_folder(words, skip_folder(words, go + 1) + 1) : 0;
}

static bool is_named(const char *const *argv)
{
    if (words_run_make(argv))
        return g_file_test("go.mod", G_FILE_TEST_EXISTS);
    for (const char *const *word = argv; *word; word++)
        if (g_str_has_prefix(*word, "-test."))
            return true;
    return g_str_has_suffix(argv[0], ".test") ||
           (words_name_program(argv, "go") && g_strv_contains(argv, "test"));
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

/* With its last slash; 0 for a top-level test. */
static size_t parent_length(const char *name)
{
    const char *slash = strrchr(name, '/');
    return slash ? (size_t)(slash + 1 - name) : 0;
}

static void open_group(GString *pattern, const char *name)
{
    g_auto(GStrv) levels = g_strsplit(name, "/", -1);
    for (char **level = levels; level[0] && level[1]; level++) {
        g_autofree char *escaped = g_regex_escape_string(*level, -1);
        g_string_append_printf(pattern, "^%s$/", escaped);
    }
    g_string_append(pattern, "^(");
}

/* Neighbours of one parent form a group, as in ^T$/^g$/^(a|b)$|^T$/^(c)$. */
static char *run_pattern(const TestPlan *plan)
{
    GString *pattern = g_string_new(NULL);
    for (guint i = 0; i < plan->count; i++) {
        const char *name = plan->selectors[i], *before = plan->selectors[i ? i - 1 : 0];
        size_t parent = parent_length(name);
        if (i && parent == parent_length(before) && strncmp(name, before, parent) == 0)
            g_string_append_c(pattern, '|');
        else
            open_group(g_string_append(pattern, i ? ")$|" : ""), name);
        g_autofree char *escaped = g_regex_escape_string(name + parent, -1);
        g_string_append(pattern, escaped);
    }
    return g_string_free(g_string_append(pattern, ")$"), false);
}

/* Under make, the flags are put together on a `go test` of our own... */
static GPtrArray *start_words(const TestSuite *suite)
{
    return words_new(words_run_make(suite->argv) ? (const char *[]){ "go", "test", NULL }
                                                 : suite->argv);
}

/* ...and then reach the real one through the environment. Takes the words. */
static GPtrArray *finish_words(const TestSuite *suite, GPtrArray *words)
{
    if (!words_run_make(suite->argv))
        return words;
    g_autoptr(GPtrArray) ours = words;
    const char *given = g_getenv("GOFLAGS");
    g_autofree char *flags = g_strjoinv(" ", (char **)strings_of(ours) + 2);
    g_autofree char *setting =
        g_strconcat("GOFLAGS=", given ? given : "", given ? " " : "", flags, NULL);
    words = words_new(suite->argv);
    words_set_variable(words, setting);
    return words;
}

/* Writes the shim, and the overlay that makes it a file of the package. Returns the overlay. */
static char *write_overlay(const TestSuite *suite, const RunnerCommand *command, GError **error)
{
    guint at = find_arguments(command->words);
    if (!at || !suite->scope)
        return fail_null(error,
                         "these tests' names do not fit on the command line of a test binary: "
                         "use `go test` itself");
    g_autoptr(GPtrArray) list = g_ptr_array_new_with_free_func(g_free);
    guint go = find_go(command->words), verb = skip_folder(command->words, go + 1);
    for (guint i = go; i < at; i++)
        words_add(list, "%s", i == verb ? "list" : (char *)command->words->pdata[i]);
    words_add_all(list,
                  (const char *[]){ "-find", "-f", "{{.Name}} {{.Dir}}", suite->scope, NULL });
    g_autofree char *found =
        process_capture(&(ChildSpec){ .argv = strings_of(list), .dir = suite->dir }, NULL, error);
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

static bool set_flags(const TestSuite *suite, const TestPlan *plan, RunnerCommand *command,
                      GError **error)
{
    pin_order(suite, command->words);
    if (!plan)
        return true;
    set_flag(command->words, "failfast", NULL);
    g_autofree char *pattern = run_pattern(plan);
    if (strlen(pattern) > WORD_LIMIT)
        return pass_in_file(suite, pattern, command, error);
    set_flag(command->words, "run", pattern);
    return true;
}

static bool prepare(const TestSuite *suite, const TestPlan *plan, RunnerCommand *command,
                    GError **error)
{
    g_ptr_array_unref(command->words);
    command->words = start_words(suite);
    bool is_set = set_flags(suite, plan, command, error);
    command->words = finish_words(suite, command->words);
    return is_set;
}

static char *reproduce(const TestSuite *suite, const TestPlan *plan, G_GNUC_UNUSED guint attempt)
{
    GPtrArray *words = start_words(suite);
    g_autofree char *pattern = run_pattern(plan);
    set_flag(words, "run", pattern);
    pin_order(suite, words);
    return words_finish(finish_words(suite, words));
}

const OrderRunner runner_go = {
    .name = "go",
    .reports_tests = true,
    .attempts = 1,
    .is_named = is_named,
    .prepare = prepare,
    .read_line = read_line,
    .reproduce = reproduce,
};
