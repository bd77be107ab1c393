/* CTest. It runs chosen tests in the order of their numbers, so any other order takes several
 * calls. That changes nothing, since each test is a process of its own. */
#include "steps/runners/words.h"

#include <string.h>

static bool is_named(const char *const *argv)
{
    return words_name_program(argv, "ctest");
}

/* "    Start 3: NAME", and later "2/9 Test #3: NAME .....   Passed    0.01 sec". */
static void read_line(Transcript *transcript, const char *line)
{
    static const char PATTERN[] = "^(?: +Start +(\\d+): (.*)| *\\d+/\\d+ +Test +#\\d+: (.*?) \\.+"
                                  "(?:\\*\\*\\*| +)(\\w.*?) *([\\d.]+) sec)$";
    g_auto(GStrv) parts = g_regex_split_simple(PATTERN, line, 0, 0);
    guint count = g_strv_length(parts);
    transcript->runner = runner_ctest.name;
    if (count > 2 && *parts[1]) {
        TestRun *test = transcript_start(transcript, transcript_text(transcript, parts[2], -1));
        test->selector = transcript_text(transcript, parts[1], -1);
    } else if (count > 5) {
        bool is_skipped =
            g_str_has_prefix(parts[4], "Skipped") || g_str_has_prefix(parts[4], "Not Run");
        TestState state = g_str_equal(parts[4], "Passed") ? TEST_PASSED
                          : is_skipped                    ? TEST_SKIPPED
                                                          : TEST_FAILED;
        transcript_update(transcript, transcript_text(transcript, parts[3], -1), state,
                          g_ascii_strtod(parts[5], NULL));
    }
}

static void drop_quieting(GPtrArray *words)
{
    static const char *const switches[] = { "-Q", "--quiet", "--progress" };
    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++)
        words_drop_flag(words, switches[i], false);
}

/* Numbers count among the tests that pass the other filters, so those must go. */
static GPtrArray *words_without_choice(const TestSuite *suite)
{
    static const char *const with_values[] = {
        "-R",
        "--tests-regex",
        "-E",
        "--exclude-regex",
        "-L",
        "--label-regex",
        "-LE",
        "--label-exclude",
        "-I",
        "--tests-information",
        "--repeat",
        "--repeat-until-fail",
        "--tests-from-file",
        "--schedule-random-seed",
    };
    static const char *const switches[] = { "-U", "--union", "--rerun-failed", "--schedule-random",
                                            "--stop-on-failure" };
    GPtrArray *words = words_new(suite->argv);
    drop_quieting(words);
    for (size_t i = 0; i < G_N_ELEMENTS(with_values); i++)
        words_drop_flag(words, with_values[i], true);
    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++)
        words_drop_flag(words, switches[i], false);
    words_add_all(words, (const char *[]){ "-j", "1", NULL }); /* the last one counts */
    return words;
}

static guint64 number_at(const TestPlan *plan, guint index)
{
    return g_ascii_strtoull(plan->selectors[index], NULL, 10);
}

static char *reproduce(const TestSuite *suite, const TestPlan *plan, G_GNUC_UNUSED guint attempt)
{
    g_autofree char *call = words_finish(words_without_choice(suite));
    GString *line = g_string_new(NULL);
    for (guint i = 0; i < plan->count; i++) {
        if (!i || number_at(plan, i) <= number_at(plan, i - 1))
            g_string_append_printf(line, "%s%s -I 0,0,0", i ? "; " : "", call);
        g_string_append_printf(line, ",%" G_GUINT64_FORMAT, number_at(plan, i));
    }
    return g_string_free(line, false);
}

static bool prepare(const TestSuite *suite, const TestPlan *plan, RunnerCommand *command,
                    GError **error)
{
    command_set(command, "CLICOLOR_FORCE", "0");
    drop_quieting(command->words);
    if (!plan)
        return true;
    g_autofree char *calls = reproduce(suite, plan, 0);
    g_autofree char *script = command_write(command, "ctest.sh", calls, error);
    if (!script)
        return false;
    g_ptr_array_set_size(command->words, 0);
    words_add_all(command->words, (const char *[]){ "sh", script, NULL });
    return true;
}

const OrderRunner runner_ctest = {
    .name = "ctest",
    .reports_tests = true,
    .adds_tests = true,
    .attempts = 1,
    .is_named = is_named,
    .prepare = prepare,
    .read_line = read_line,
    .reproduce = reproduce,
};
