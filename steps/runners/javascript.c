/* Jest and Vitest. Each file is a scope, since it gets its own modules and globals. Both shuffle
 * before they filter, so a subset keeps the order of the same seed. A reporter of ours writes the
 * events that shim.c describes. */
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
    g_autofree char *pattern = name_pattern(plan);
    words_add(words, "--testNamePattern=%s", pattern);
    if (is_jest)
        words_add(words, "--runTestsByPath");
    words_add(words, "%s", suite->scope);
}

static bool prepare(const TestSuite *suite, const TestPlan *plan, RunnerCommand *command,
                    GError **error)
{
    const char *flag = suite->runner == &runner_jest ? "--reporters" : "--reporter";
    /* Only from a folder of this name does Vite allow a file outside the project. */
    g_autofree char *modules = g_build_filename(command->dir, "node_modules", NULL);
    g_autofree char *reporter =
        make_dirs(modules, error)
            ? shim_write(&(RunnerCommand){ .dir = modules }, "bisector_order.js", error)
            : NULL;
    if (!reporter)
        return false;
    adapt(suite, plan, command->words);
    words_add(command->watchers, "%s=default", flag);
    words_add(command->watchers, "%s=%s", flag, reporter);
    return true;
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
    .attempts = 1,
    .is_named = names_jest,
    .prepare = prepare,
    .reproduce = reproduce,
};
const OrderRunner runner_vitest = {
    .name = "vitest",
    .reports_tests = true,
    .attempts = 1,
    .is_named = names_vitest,
    .prepare = prepare,
    .reproduce = reproduce,
};
