/* GoogleTest. It shuffles before it filters, so a subset keeps the order of the same seed. */
#include "src/base/error.h"
#include "steps/runners/words.h"

#include <string.h>

/* A test may print without ending its line, so a mark can stand anywhere in one. */
static const char *after(const char *line, const char *mark)
{
    const char *found = g_strrstr(line, mark);
    return found ? found + strlen(mark) : NULL;
}

static void read_result(Transcript *transcript, const char *line, const char *mark, TestState state)
{
    const char *name = after(line, mark);
    if (!name)
        return;
    const char *time = after(name, " (");
    transcript_update(transcript, transcript_text(transcript, name, (gssize)strcspn(name, " ,")),
                      state, time ? g_ascii_strtod(time, NULL) / 1000 : 0);
}

void gtest_read_line(Transcript *transcript, const char *line)
{
    const char *seed = after(line, "Randomizing tests' orders with a seed of ");
    if (seed && !transcript->runner)
        transcript->seed = transcript_text(transcript, seed, (gssize)strspn(seed, "0123456789"));
    if (!transcript->runner && strstr(line, "[==========] Running "))
        transcript->runner = runner_gtest.name;
    if (transcript->runner != runner_gtest.name)
        return;
    const char *name = after(line, "[ RUN      ] ");
    if (name && !transcript_running(transcript))
        transcript_start(transcript, transcript_text(transcript, name, -1));
    read_result(transcript, line, "[       OK ] ", TEST_PASSED);
    read_result(transcript, line, "[  FAILED  ] ", TEST_FAILED);
    read_result(transcript, line, "[  SKIPPED ] ", TEST_SKIPPED);
}

static bool is_named(const char *const *argv)
{
    for (; *argv; argv++)
        if (g_str_has_prefix(*argv, "--gtest_"))
            return true;
    return false;
}

static char *filter_of(const TestPlan *plan)
{
    return g_strdelimit(g_strjoinv(":", plan->selectors), "-", '?');
}

/* Every flag is a variable too, and only those get through make. `value` NULL: a switch. */
static void set_flag(const TestSuite *suite, GPtrArray *words, const char *name, const char *value)
{
    g_autofree char *flag = g_strconcat("--gtest_", name, NULL);
    g_autofree char *variable = g_ascii_strup(flag + 2, -1);
    g_autofree char *setting = g_strconcat(variable, "=", value ? value : "1", NULL);
    words_drop_flag(words, flag, false);
    if (words_run_make(suite->argv))
        words_set_variable(words, setting);
    else
        words_add(words, "%s%s%s", flag, value ? "=" : "", value ? value : "");
}

/* A shard takes every so many of the tests that pass the filter, so it would thin out a plan. */
static void undo_sharding(GPtrArray *words)
{
    words_drop_flag(words, "GTEST_TOTAL_SHARDS", false);
    words_drop_flag(words, "GTEST_SHARD_INDEX", false);
    if (!g_getenv("GTEST_TOTAL_SHARDS"))
        return;
    words_set_variable(words, "GTEST_SHARD_INDEX=0");
    words_set_variable(words, "GTEST_TOTAL_SHARDS=1");
}

static void pin_order(const TestSuite *suite, GPtrArray *words)
{
    words_drop_flag(words, "--gtest_repeat", false);
    words_drop_flag(words, "--gtest_brief", false);
    words_drop_flag(words, "--gtest_color", false);
    if (!suite->seed)
        return;
    set_flag(suite, words, "shuffle", NULL);
    set_flag(suite, words, "random_seed", suite->seed);
}

static bool prepare(const TestSuite *suite, const TestPlan *plan, RunnerCommand *command,
                    GError **error)
{
    static const char *const in_the_way[] = { "GTEST_BRIEF", "GTEST_COLOR", "GTEST_REPEAT" };
    for (size_t i = 0; i < G_N_ELEMENTS(in_the_way); i++)
        command->env = g_environ_unsetenv(command->env, in_the_way[i]);
    pin_order(suite, command->words);
    if (!plan)
        return true;
    /* Another test's failure must not keep the victim from running. */
    words_drop_flag(command->words, "--gtest_fail_fast", false);
    command->env = g_environ_unsetenv(command->env, "GTEST_FAIL_FAST");
    undo_sharding(command->words);
    g_autofree char *filter = filter_of(plan);
    if (words_run_make(suite->argv)) {
        set_flag(suite, command->words, "filter", filter);
        return strlen(filter) <= WORD_LIMIT ||
               fail(error, "these tests' names are too long to pass through make: give the test "
                           "program as the command");
    }
    g_autofree char *flag = g_strconcat("--gtest_filter=", filter, NULL);
    g_autofree char *path = command_write(command, "flags.txt", flag, error);
    if (path)
        words_add(command->words, "--gtest_flagfile=%s", path);
    return path;
}

static char *reproduce(const TestSuite *suite, const TestPlan *plan, G_GNUC_UNUSED guint attempt)
{
    GPtrArray *words = words_new(suite->argv);
    pin_order(suite, words);
    undo_sharding(words);
    g_autofree char *filter = filter_of(plan);
    set_flag(suite, words, "filter", filter);
    return words_finish(words);
}

const OrderRunner runner_gtest = {
    .name = "gtest",
    .reports_tests = true,
    .attempts = 1,
    .is_named = is_named,
    .prepare = prepare,
    .read_line = gtest_read_line,
    .reproduce = reproduce,
};
