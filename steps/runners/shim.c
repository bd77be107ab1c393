/* minitest, RSpec and pytest. A shim from shims/ gets into the runner through the
 * environment, so the command may be rake, bundle or a script. It reads:
 *
 *   BISECT_TESTS    a file of the ids to run, one a line; unset: run what the command says
 *   BISECT_STOP_AT  "pass" or "fail": stop when the last id of the file has that result
 *   BISECT_EVENTS   a file to append lines to, at once, with tabs between their fields:
 *                       runner NAME          seed N          operand WORD          option WORD
 *                       start ID SELECTOR [TITLE]            pass|fail|skip ID SECONDS
 */
#include "generated/shims.h"
#include "steps/runners/words.h"

static void read_test_event(Transcript *transcript, char **fields)
{
    const char *id = transcript_text(transcript, fields[1], -1);
    if (g_str_equal(fields[0], "start")) {
        TestRun *test = transcript_start(transcript, id);
        test->selector =
            g_str_equal(fields[2], id) ? NULL : transcript_text(transcript, fields[2], -1);
        test->title = fields[3] && *fields[3] ? transcript_text(transcript, fields[3], -1) : NULL;
        return;
    }
    TestState state = g_str_equal(fields[0], "pass")   ? TEST_PASSED
                      : g_str_equal(fields[0], "fail") ? TEST_FAILED
                                                       : TEST_SKIPPED;
    transcript_update(transcript, id, state, g_ascii_strtod(fields[2], NULL));
}

void shim_read_event(Transcript *transcript, const char *line)
{
    g_auto(GStrv) fields = g_strsplit(line, "\t", 4);
    guint count = g_strv_length(fields);
    if (count > 2)
        read_test_event(transcript, fields);
    if (count != 2)
        return;
    const char *value = transcript_text(transcript, fields[1], -1);
    if (g_str_equal(fields[0], "runner"))
        transcript->runner = value;
    else if (g_str_equal(fields[0], "seed"))
        transcript->seed = value;
    else if (g_str_equal(fields[0], "operand"))
        json_array_append_new(transcript->operands, json_string(value));
    else if (g_str_equal(fields[0], "option"))
        json_array_append_new(transcript->options, json_string(value));
}

static bool install(RunnerCommand *command, const char *shim, const char *search_path,
                    GError **error)
{
    g_autofree char *path = command_write(command, shim, shims_file(shim), error);
    command_extend(command, search_path, ":", command->dir);
    return path;
}

static bool prepare_ruby(const TestSuite *suite, const TestPlan *plan, RunnerCommand *command,
                         GError **error)
{
    command_extend(command, "RUBYOPT", " ", "-rbisector_order");
    command_set(command, "DISABLE_SPRING", "1"); /* a preloader would not see the shim */
    if (suite->seed && suite->runner == &runner_minitest)
        command_set(command, "SEED", suite->seed);
    if (suite->seed && suite->runner == &runner_rspec) {
        g_autofree char *option = g_strconcat("--seed=", suite->seed, NULL);
        command_extend(command, "SPEC_OPTS", " ", option);
    }
    return install(command, "bisector_order.rb", "RUBYLIB", error) &&
           command_pass_plan(suite, plan, command, error);
}

static bool prepare_pytest(const TestSuite *suite, const TestPlan *plan, RunnerCommand *command,
                           GError **error)
{
    command_extend(command, "PYTEST_PLUGINS", ",", "bisector_order");
    return install(command, "bisector_order.py", "PYTHONPATH", error) &&
           command_pass_plan(suite, plan, command, error);
}

static bool prepare_any(const TestSuite *suite, const TestPlan *plan, RunnerCommand *command,
                        GError **error)
{
    return prepare_ruby(suite, plan, command, error) && prepare_pytest(suite, plan, command, error);
}

/* A filter reshuffles some versions of minitest, so other seeds may be needed for the order. */
static char *reproduce_minitest(const TestSuite *suite, const TestPlan *plan, guint attempt)
{
    g_autofree char *seed = attempt ? g_strdup_printf("%u", attempt) : g_strdup(suite->seed);
    g_autofree char *names = g_strjoinv("|", plan->selectors);
    g_autofree char *filter = g_strdup_printf("/^(?:%s)$/", names);
    GPtrArray *words = words_new(suite->argv);
    if (words_name_program(suite->argv, "rake")) {
        g_autofree char *quoted = g_shell_quote(filter);
        words_drop_flag(words, "TESTOPTS", false);
        words_add(words, "TESTOPTS=--seed=%s --name=%s", seed, quoted);
    } else {
        words_drop_flag(words, "--seed", true);
        words_add(words, "--seed=%s", seed);
        words_add(words, "--name=%s", filter);
    }
    return words_finish(words);
}

/* For runners that take tests as operands. */
static char *reproduce_by_name(const TestSuite *suite, const TestPlan *plan,
                               G_GNUC_UNUSED guint attempt)
{
    GPtrArray *words = words_new(suite->argv);
    for (const char *const *operand = suite->operands; *operand; operand++) {
        guint last = words->len - 1;
        while (last && !g_str_equal(words->pdata[last], *operand))
            last--;
        if (last)
            g_ptr_array_remove_index(words, last);
    }
    words_add_all(words, suite->options);
    if (suite->seed) {
        words_drop_flag(words, "--seed", true);
        words_add(words, "--seed=%s", suite->seed);
    }
    words_add_all(words, (const char *const *)plan->selectors);
    return words_finish(words);
}

const OrderRunner runner_minitest = { "minitest",        true, true, 8, prepare_ruby, NULL,
                                      reproduce_minitest };
const OrderRunner runner_rspec = { "rspec", true, true, 1, prepare_ruby, NULL, reproduce_by_name };
const OrderRunner runner_pytest = {
    "pytest", true, true, 1, prepare_pytest, NULL, reproduce_by_name
};
const OrderRunner runner_any = { "any", true, false, 0, prepare_any, gtest_read_line, NULL };
