#include "steps/runners/runner.h"

#include "steps/runners/words.h"

static const OrderRunner *const runners[] = {
    &runner_minitest, &runner_rspec, &runner_pytest,  &runner_unittest, &runner_gtest,
    &runner_go,       &runner_cargo, &runner_ctest,   &runner_junit,    &runner_jest,
    &runner_vitest,   &runner_list,  &runner_results,
};

const OrderRunner *runner_find(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(runners); i++)
        if (g_strcmp0(runners[i]->name, name) == 0)
            return runners[i];
    return NULL;
}

const OrderRunner *runner_guess(const char *const *argv)
{
    for (size_t i = 0; i < G_N_ELEMENTS(runners); i++)
        if (runners[i]->is_named && runners[i]->is_named(argv))
            return runners[i];
    return &runner_any;
}

bool runner_command(const TestSuite *suite, const TestPlan *plan, const char *dir,
                    RunnerCommand *command, GError **error)
{
    *command = (RunnerCommand){ words_new(suite->argv), g_get_environ(), dir,
                                g_ptr_array_new_with_free_func(g_free) };
    command->env = g_environ_unsetenv(command->env, "BISECT_TESTS");
    return suite->runner->prepare(suite, plan, command, error);
}

void runner_command_clear(RunnerCommand *command)
{
    g_clear_pointer(&command->words, g_ptr_array_unref);
    g_clear_pointer(&command->watchers, g_ptr_array_unref);
    g_clear_pointer(&command->env, g_strfreev);
}

char *runner_reproduce_from_files(const TestSuite *suite, const TestPlan *plan, const char *dir,
                                  GError **error)
{
    g_auto(RunnerCommand) command = { 0 };
    if (!runner_command(suite, plan, dir, &command, error))
        return NULL;
    GPtrArray *words = words_new((const char *[]){ "env", NULL });
    g_auto(GStrv) ours = g_get_environ();
    for (char **entry = command.env; *entry; entry++)
        if (!g_strv_contains((const char *const *)ours, *entry))
            words_add(words, "%s", *entry);
    if (words->len == 1)
        g_ptr_array_set_size(words, 0);
    words_add_all(words, strings_of(command.words));
    return words_finish(words);
}
