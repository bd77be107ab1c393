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

void words_drop_operands(GPtrArray *words, const char *const *operands)
{
    for (; *operands; operands++) {
        guint last = words->len - 1;
        while (last && !g_str_equal(words->pdata[last], *operands))
            last--;
        if (last)
            g_ptr_array_remove_index(words, last);
    }
}

bool words_run_make(const char *const *argv)
{
    return words_name_program(argv, "make") || words_name_program(argv, "gmake");
}

void words_set_variable(GPtrArray *words, const char *setting)
{
    if (!g_str_equal(words->pdata[0], "env") || (words->len > 1 && *(char *)words->pdata[1] == '-'))
        g_ptr_array_insert(words, 0, g_strdup("env"));
    g_ptr_array_insert(words, 1, g_strdup(setting));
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

static bool pass_lines(RunnerCommand *command, const char *variable, const char *name, char **lines,
                       GError **error)
{
    g_autofree char *joined = g_strjoinv("\n", lines), *text = g_strconcat(joined, "\n", NULL);
    return command_pass_file(command, variable, name, text, error);
}

bool command_pass_plan(G_GNUC_UNUSED const TestSuite *suite, const TestPlan *plan,
                       RunnerCommand *command, GError **error)
{
    if (!plan)
        return true;
    if (plan->stop_at)
        command_set(command, "BISECT_STOP_AT", plan->stop_at);
    return pass_lines(command, "BISECT_TESTS", "tests.txt", plan->ids, error) &&
           (!plan->unloaded ||
            pass_lines(command, "BISECT_UNLOADED", "unloaded.txt", plan->unloaded, error));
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
