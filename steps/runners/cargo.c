/* `cargo test`. On one thread it runs the tests of each program in the order of their names. */
#include "steps/runners/words.h"

#include <string.h>

static bool is_named(const char *const *argv)
{
    return words_name_program(argv, "cargo") && g_strv_contains(argv, "test");
}

/* "test NAME ... " is printed before the test runs, and its result ends that line. */
static void read_start(Transcript *transcript, const char *start)
{
    const char *dots = g_str_has_prefix(start, "test ") ? strstr(start, " ... ") : NULL;
    if (!dots)
        return;
    g_autofree char *name = g_strndup(start + strlen("test "), dots - start - strlen("test "));
    if (g_str_has_suffix(name, " - should panic"))
        name[strlen(name) - strlen(" - should panic")] = 0;
    if (!transcript_running(transcript))
        transcript_start(transcript, transcript_text(transcript, name, -1));
}

static void read_line(Transcript *transcript, const char *line)
{
    const char *text = line + strspn(line, " ");
    transcript->runner = runner_cargo.name;
    if (text > line &&
        (g_str_has_prefix(text, "Running ") || g_str_has_prefix(text, "Doc-tests "))) {
        transcript_close(transcript); /* of the last program, which may have crashed */
        transcript->scope = transcript_text(transcript, text, -1);
    }
    read_start(transcript, line);
    const TestRun *test = transcript_running(transcript);
    const char *dots = g_str_has_prefix(line, "test ") ? strstr(line, " ... ") : NULL;
    const char *result = dots ? dots + strlen(" ... ") : line; /* after the test's own output */
    if (test && g_str_equal(result, "ok"))
        transcript_update(transcript, test->id, TEST_PASSED, 0);
    else if (test && g_str_equal(result, "FAILED"))
        transcript_update(transcript, test->id, TEST_FAILED, 0);
    else if (test && dots && g_str_has_prefix(result, "ignored"))
        transcript_update(transcript, test->id, TEST_SKIPPED, 0);
}

static void adapt(GPtrArray *words, const TestPlan *plan)
{
    static const char *const switches[] = { "-q",           "--quiet",        "--nocapture",
                                            "--no-capture", "--no-fail-fast", "--exact" };
    for (size_t i = 0; i < G_N_ELEMENTS(switches) - !plan; i++)
        words_drop_flag(words, switches[i], false);
    words_drop_flag(words, "--color", true);
    words_drop_flag(words, "--format", true);
    words_drop_flag(words, "--test-threads", true);
    guint dashes;
    if (!g_ptr_array_find_with_equal_func(words, "--", g_str_equal, &dashes)) {
        dashes = words->len;
        words_add(words, "--");
    }
    g_ptr_array_insert(words, (int)dashes, g_strdup("--no-fail-fast"));
    words_add(words, "--test-threads=1");
    if (!plan)
        return;
    words_add(words, "--exact");
    words_add_all(words, (const char *const *)plan->selectors);
}

static bool prepare(G_GNUC_UNUSED const TestSuite *suite, const TestPlan *plan,
                    RunnerCommand *command, G_GNUC_UNUSED GError **error)
{
    command_set(command, "CARGO_TERM_COLOR", "never");
    command_set(command, "CARGO_TERM_QUIET", "false");
    command->env = g_environ_unsetenv(command->env, "RUST_TEST_NOCAPTURE");
    adapt(command->words, plan);
    return true;
}

static char *reproduce(const TestSuite *suite, const TestPlan *plan, G_GNUC_UNUSED guint attempt)
{
    GPtrArray *words = words_new(suite->argv);
    adapt(words, plan);
    return words_finish(words);
}

const OrderRunner runner_cargo = {
    .name = "cargo",
    .reports_tests = true,
    .attempts = 1,
    .is_named = is_named,
    .prepare = prepare,
    .read_line = read_line,
    .read_start = read_start,
    .reproduce = reproduce,
};
