/* minitest, RSpec, pytest and unittest. A shim from shims/ gets into the runner through the
 * environment, so the command may be rake, bundle or a script. It reads:
 *
 *   BISECT_TESTS    a file of the ids to run, one a line; unset: run what the command says
 *   BISECT_STOP_AT  "pass" or "fail": stop when the last id of the file has that result
 *   BISECT_UNLOADED a file of the test files not to load, one a line; may be unset
 *   BISECT_EVENTS   a file to append lines to, at once, with tabs between their fields:
 *                       runner NAME          seed N          operand WORD          option WORD
 *                       start ID SELECTOR [TITLE]            pass|fail|skip ID SECONDS
 *                       loaded FILE          and, for the tests that follow: file FILE, scope NAME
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
    else if (g_str_equal(fields[0], "scope"))
        transcript->scope = value;
    else if (g_str_equal(fields[0], "file"))
        transcript->file = value;
    else if (g_str_equal(fields[0], "loaded"))
        json_array_append_new(transcript->files, json_string(value));
    else if (g_str_equal(fields[0], "operand"))
        json_array_append_new(transcript->operands, json_string(value));
    else if (g_str_equal(fields[0], "option"))
        json_array_append_new(transcript->options, json_string(value));
}

char *shim_write(const RunnerCommand *command, const char *shim, GError **error)
{
    return command_write(command, shim, shims_file(shim), error);
}

static bool install(RunnerCommand *command, const char *shim, GError **error)
{
    g_autofree char *path = shim_write(command, shim, error);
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
    command_extend(command, "RUBYLIB", ":", command->dir);
    return install(command, "bisector_order.rb", error) &&
           command_pass_plan(suite, plan, command, error);
}

/* First in the path, since Python loads only one sitecustomize. */
static bool prepare_python(const TestSuite *suite, const TestPlan *plan, RunnerCommand *command,
                           GError **error)
{
    const char *given = g_environ_getenv(command->env, "PYTHONPATH");
    g_autofree char *path = g_strjoin(":", command->dir, given && *given ? given : NULL, NULL);
    command_set(command, "PYTHONPATH", path);
    bool is_pytest = suite->runner != &runner_unittest,
         is_unittest = suite->runner != &runner_pytest;
    if (is_pytest)
        command_extend(command, "PYTEST_PLUGINS", ",", "bisector_order");
    return install(command, "bisector_plan.py", error) &&
           (!is_pytest || install(command, "bisector_order.py", error)) &&
           (!is_unittest || install(command, "sitecustomize.py", error)) &&
           command_pass_plan(suite, plan, command, error);
}

static bool prepare_any(const TestSuite *suite, const TestPlan *plan, RunnerCommand *command,
                        GError **error)
{
    return prepare_ruby(suite, plan, command, error) && prepare_python(suite, plan, command, error);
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
    words_drop_operands(words, suite->operands);
    words_add_all(words, suite->options);
    if (suite->seed) {
        words_drop_flag(words, "--seed", true);
        words_add(words, "--seed=%s", suite->seed);
    }
    words_add_all(words, (const char *const *)plan->selectors);
    return words_finish(words);
}

/* A pattern leaves the way that tests are found, and so their order, as it was. */
static char *reproduce_unittest(const TestSuite *suite, const TestPlan *plan,
                                G_GNUC_UNUSED guint attempt)
{
    GPtrArray *words = words_new(suite->argv);
    words_drop_flag(words, "-k", true);
    for (guint i = 0; i < plan->count; i++) {
        words_add(words, "-k");
        words_add(words, "*%s", plan->selectors[i]);
    }
    return words_finish(words);
}

#define SHIMMED .reports_tests = true, .can_scan = true
const OrderRunner runner_minitest = { "minitest", SHIMMED, .attempts = 8, .prepare = prepare_ruby,
                                      .reproduce = reproduce_minitest };
const OrderRunner runner_rspec = { "rspec", SHIMMED, .attempts = 1, .prepare = prepare_ruby,
                                   .reproduce = reproduce_by_name };
const OrderRunner runner_pytest = { "pytest", SHIMMED, .attempts = 1, .prepare = prepare_python,
                                    .reproduce = reproduce_by_name };
const OrderRunner runner_unittest = { "unittest", SHIMMED, .attempts = 1, .prepare = prepare_python,
                                      .reproduce = reproduce_unittest };
const OrderRunner runner_any = { "any", .reports_tests = true, .prepare = prepare_any,
                                 .read_line = gtest_read_line };
