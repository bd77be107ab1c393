#include "steps/runners/words.h"

#include <string.h>

void words_add_all(GPtrArray *words, const char *const *more)
{
    for (; *more; more++)
        g_ptr_array_add(words, g_strdup(*more));
}

GPtrArray *words_new(const char *const *argv)
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    words_add_all(words, argv);
    return words;
}

void words_add(GPtrArray *words, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(words, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void words_drop_flag(GPtrArray *words, const char *flag, bool takes_value)
{
    for (guint i = 1; i < words->len;) {
        const char *word = words->pdata[i];
        const char *rest = g_str_has_prefix(word, flag) ? word + strlen(flag) : "other";
        if (!*rest || *rest == '=')
            g_ptr_array_remove_range(words, i, !*rest && takes_value && i + 1 < words->len ? 2 : 1);
        else
            i++;
    }
}

bool words_name_program(const char *const *argv, const char *program)
{
    for (; *argv; argv++) {
        g_autofree char *name = g_path_get_basename(*argv);
        if (g_str_equal(name, program))
            return true;
    }
    return false;
}

char *words_finish(GPtrArray *words)
{
    char *line = shell_join(strings_of(words));
    g_ptr_array_unref(words);
    return line;
}

char *command_write(const RunnerCommand *command, const char *name, const char *text,
                    GError **error)
{
    g_autofree char *path = g_build_filename(command->dir, name, NULL);
    if (!g_file_set_contents_full(
            path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
            0666, error))
        return NULL;
    return g_steal_pointer(&path);
}

bool command_pass_file(RunnerCommand *command, const char *variable, const char *name,
                       const char *text, GError **error)
{
    g_autofree char *path = command_write(command, name, text, error);
    if (path)
        command_set(command, variable, path);
    return path;
}

bool command_pass_plan(G_GNUC_UNUSED const TestSuite *suite, const TestPlan *plan,
                       RunnerCommand *command, GError **error)
{
    if (!plan)
        return true;
    if (plan->stop_at)
        command_set(command, "BISECT_STOP_AT", plan->stop_at);
    g_autofree char *ids = g_strjoinv("\n", plan->ids), *lines = g_strconcat(ids, "\n", NULL);
    return command_pass_file(command, "BISECT_TESTS", "tests.txt", lines, error);
}

void command_set(RunnerCommand *command, const char *variable, const char *value)
{
    command->env = g_environ_setenv(command->env, variable, value, TRUE);
}

void command_extend(RunnerCommand *command, const char *variable, const char *separator,
                    const char *value)
{
    const char *old = g_environ_getenv(command->env, variable);
    g_autofree char *list =
        old && *old ? g_strconcat(old, separator, value, NULL) : g_strdup(value);
    command_set(command, variable, list);
}
