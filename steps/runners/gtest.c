/* GoogleTest. It shuffles before it filters, so a subset keeps the order of the same seed. */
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

static char *filter_flag(const TestPlan *plan)
{
    g_autofree char *names = g_strjoinv(":", plan->selectors);
    return g_strconcat("--gtest_filter=", g_strdelimit(names, "-", '?'), NULL);
}

static void pin_order(const TestSuite *suite, GPtrArray *words)
{
    words_drop_flag(words, "--gtest_repeat", false);
    words_drop_flag(words, "--gtest_brief", false);
    words_drop_flag(words, "--gtest_color", false);
    if (!suite->seed)
        return;
    words_drop_flag(words, "--gtest_shuffle", false);
    words_drop_flag(words, "--gtest_random_seed", false);
    words_add(words, "--gtest_shuffle");
    words_add(words, "--gtest_random_seed=%s", suite->seed);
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
    g_autofree char *filter = filter_flag(plan);
    g_autofree char *path = command_write(command, "flags.txt", filter, error);
    if (path)
        words_add(command->words, "--gtest_flagfile=%s", path);
    return path;
}

static char *reproduce(const TestSuite *suite, const TestPlan *plan, G_GNUC_UNUSED guint attempt)
{
    GPtrArray *words = words_new(suite->argv);
    pin_order(suite, words);
    words_drop_flag(words, "--gtest_filter", false);
    g_ptr_array_add(words, filter_flag(plan));
    return words_finish(words);
}

const OrderRunner runner_gtest = { "gtest", true, false, 1, prepare, gtest_read_line, reproduce };
