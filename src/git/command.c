#include "src/git/command.h"

#include "src/base/process.h"

char **command_scrub_environment(char **env)
{
    static const char *const tied_to_a_checkout[] = { "GIT_DIR",        "GIT_WORK_TREE",
                                                      "GIT_INDEX_FILE", "GIT_COMMON_DIR",
                                                      "GIT_PREFIX",     "GIT_IMPLICIT_WORK_TREE" };
    for (size_t i = 0; i < G_N_ELEMENTS(tied_to_a_checkout); i++)
        env = g_environ_unsetenv(env, tied_to_a_checkout[i]);
    return env;
}

char *command_output(const char *dir, const char *const *args, const char *const *more,
                     size_t *length, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "git");
    g_strv_builder_addv(builder, (const char **)args);
    if (more)
        g_strv_builder_addv(builder, (const char **)more);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_auto(GStrv) env = command_scrub_environment(g_get_environ());
    ChildSpec git = { .argv = (const char *const *)argv,
                      .env = (const char *const *)env,
                      .dir = dir };
    return process_capture(&git, length, error);
}

char *command_line(const char *dir, const char *const *args, GError **error)
{
    size_t length = 0;
    char *line = command_output(dir, args, NULL, &length, error);
    if (line && length && line[length - 1] == '\n')
        line[length - 1] = '\0';
    return line;
}

char **command_fields(const char *dir, const char *const *args, GError **error)
{
    size_t length = 0;
    g_autofree char *output = command_output(dir, args, NULL, &length, error);
    if (!output)
        return NULL;
    g_autoptr(GStrvBuilder) fields = g_strv_builder_new();
    for (const char *field = output; field < output + length; field += strlen(field) + 1)
        g_strv_builder_add(fields, field);
    return g_strv_builder_end(fields);
}

bool command_succeeds(const char *dir, const char *const *args, GError **error)
{
    g_autofree char *output = command_output(dir, args, NULL, NULL, error);
    return output != NULL;
}
