/* Jest and Vitest. Each file is a scope, since it gets its own modules and globals. Both shuffle
 * before they filter, so a subset keeps the order of the same seed. A reporter of ours writes the
 * events that shim.c describes. A plan with no scope spans files, which then run one by one. */
#include "src/base/files.h"
#include "steps/runners/words.h"

#include <string.h>

static bool uses_package_script(const char *const *argv)
{
    return words_name_program(argv, "npm") || words_name_program(argv, "yarn") ||
           words_name_program(argv, "pnpm");
}

/* Directly, or through a script of package.json. */
static bool starts(const char *const *argv, const char *program)
{
    if (words_name_program(argv, program) || !uses_package_script(argv))
        return words_name_program(argv, program);
    g_autoptr(json_t) package = json_load_file("package.json", 0, NULL);
    for (; *argv; argv++)
        if (strstr(json_get_text_or(json_object_get(package, "scripts"), *argv, ""), program))
            return true;
    return false;
}

static bool names_jest(const char *const *argv)
{
    return starts(argv, "jest");
}

static bool names_vitest(const char *const *argv)
{
    return starts(argv, "vitest");
}

static char *name_pattern(const TestPlan *plan)
{
    GString *pattern = g_string_new(NULL);
    for (guint i = 0; i < plan->count; i++)
        g_string_append_printf(pattern, "%s%s", i ? "|" : "^(?:", plan->selectors[i]);
    return g_string_free(g_string_append(pattern, ")$"), false);
}

/* An id starts with its file. */
static void add_files(const TestPlan *plan, GPtrArray *words)
{
    for (guint i = 0; i < plan->count; i++) {
        const char *end = strstr(plan->ids[i], " > ");
        g_autofree char *file = g_strndup(plan->ids[i], end ? (size_t)(end - plan->ids[i]) : 0);
        if (!g_str_equal(file, words->pdata[words->len - 1]))
            words_add(words, "%s", file);
    }
}

static void run_one_file_at_a_time(bool is_jest, GPtrArray *words)
{
    static const char *const with_values[] = { "-w", "--maxWorkers", "--max-workers",
                                               "--testSequencer" };
    static const char *const switches[] = { "-i", "--runInBand", "--no-file-parallelism" };
    for (size_t i = 0; is_jest && i < G_N_ELEMENTS(with_values); i++)
        words_drop_flag(words, with_values[i], true);
    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++)
        words_drop_flag(words, switches[i], false);
    words_add(words, is_jest ? "--runInBand" : "--no-file-parallelism");
}

static void adapt(const TestSuite *suite, const TestPlan *plan, GPtrArray *words)
{
    bool is_jest = suite->runner == &runner_jest;
    if (words_name_program(suite->argv, "npm") && !g_strv_contains(suite->argv, "--"))
        words_add(words, "--");
    if (!is_jest && !g_strv_contains(suite->argv, "--run"))
        words_add(words, "--run"); /* and do not wait for changes */
    if (!plan)
        return;
    static const char *const choosers[] = { "-t", "--testNamePattern", "--shard",
                                            "--testPathPattern", "--testPathPatterns" };
    for (size_t i = 0; i < G_N_ELEMENTS(choosers); i++)
        words_drop_flag(words, choosers[i], true);
    words_drop_flag(words, "--bail", !is_jest);
    words_drop_operands(words, suite->operands);
    if (suite->seed) {
        const char *flag = is_jest ? "--seed" : "--sequence.seed";
        words_drop_flag(words, flag, true);
        words_add(words, "%s=%s", flag, suite->seed);
    }
    if (!suite->scope)
        run_one_file_at_a_time(is_jest, words);
    g_autofree char *pattern = name_pattern(plan);
    words_add(words, "--testNamePattern=%s", pattern);
    if (is_jest)
        words_add(words, "--runTestsByPath");
    add_files(plan, words);
}

/* A long pattern reaches the runner through a file, and the sequencer's code. */
static bool shorten(const TestPlan *plan, const char *sequencer, RunnerCommand *command,
                    GError **error)
{
    g_autofree char *pattern = name_pattern(plan);
    if (strlen(pattern) <= WORD_LIMIT / 2) /* npm quotes it, and makes one word of the command */
        return true;
    g_autofree char *option = g_strdup_printf("--require \"%s\"", sequencer);
    words_drop_flag(command->words, "--testNamePattern", true);
    command_extend(command, "NODE_OPTIONS", " ", option);
    return command_pass_file(command, "BISECT_PATTERN", "pattern.txt", pattern, error);
}

static bool prepare(const TestSuite *suite, const TestPlan *plan, RunnerCommand *command,
                    GError **error)
{
    const char *flag = suite->runner == &runner_jest ? "--reporters" : "--reporter";
    /* Only from a folder of this name does Vite allow a file outside the project. */
    g_autofree char *modules = g_build_filename(command->dir, "node_modules", NULL);
    const RunnerCommand within = { .dir = modules };
    g_autofree char *reporter =
        make_dirs(modules, error) ? shim_write(&within, "bisector_order.js", error) : NULL;
    g_autofree char *sequencer =
        reporter ? shim_write(&within, "bisector_sequencer.js", error) : NULL;
    if (!sequencer)
        return false;
    adapt(suite, plan, command->words);
    if (plan && !suite->scope && suite->runner == &runner_jest) {
        words_add(command->words, "--testSequencer=%s", sequencer);
    } else if (plan && !suite->scope) {
        words_add(command->words, "--reporter=default");
        words_add(command->words, "--reporter=%s", sequencer);
    }
    words_add(command->watchers, "%s=default", flag);
    words_add(command->watchers, "%s=%s", flag, reporter);
    return !plan || shorten(plan, sequencer, command, error);
}

static char *reproduce(const TestSuite *suite, const TestPlan *plan, G_GNUC_UNUSED guint attempt)
{
    GPtrArray *words = words_new(suite->argv);
    adapt(suite, plan, words);
    return words_finish(words);
}

const OrderRunner runner_jest = {
    .name = "jest",
    .reports_tests = true,
    .adds_namesakes = true,
    .crosses_scopes = true,
    .attempts = 1,
    .is_named = names_jest,
    .prepare = prepare,
    .reproduce = reproduce,
};
const OrderRunner runner_vitest = {
    .name = "vitest",
    .reports_tests = true,
    .adds_namesakes = true,
    .crosses_scopes = true,
    .attempts = 1,
    .is_named = names_vitest,
    .prepare = prepare,
    .reproduce = reproduce,
};
