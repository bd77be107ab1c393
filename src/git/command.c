#include "src/git/command.h"

#include "src/base/files.h"
#include "src/base/process.h"

#include <stdlib.h>

char **command_scrub_environment(char **env)
{
    static const char *const tied_to_a_checkout[] = { "GIT_DIR",        "GIT_WORK_TREE",
                                                      "GIT_INDEX_FILE", "GIT_COMMON_DIR",
                                                      "GIT_PREFIX",     "GIT_IMPLICIT_WORK_TREE" };
    for (size_t i = 0; i < G_N_ELEMENTS(tied_to_a_checkout); i++)
        env = g_environ_unsetenv(env, tied_to_a_checkout[i]);
    return env;
}

/* The repository that GIT_DIR or GIT_WORK_TREE names, if git would not find it without them. */
static struct {
    char *git_dir;
    char *top; /* NULL if it is bare */
    char *start;
} named;

static char *ask_here(char **env, const char *question)
{
    ChildSpec git = { GIT_ARGS("git", "rev-parse", question), .env = (const char *const *)env,
                      .is_unmasked = true };
    char *answer = process_capture(&git, NULL, NULL);
    return answer ? g_strchomp(answer) : NULL;
}

static void *find_named(G_GNUC_UNUSED void *unused)
{
    g_auto(GStrv) plain = command_scrub_environment(g_get_environ());
    g_autofree char *found = ask_here(plain, "--absolute-git-dir");
    g_autofree char *git_dir = ask_here(NULL, "--absolute-git-dir");
    if (g_strcmp0(git_dir, found) == 0 && !g_getenv("GIT_WORK_TREE"))
        return NULL;
    /* A name that leads nowhere is passed on too, for git to complain of. */
    named.git_dir = g_strdup(git_dir ? git_dir : g_getenv("GIT_DIR"));
    named.top = ask_here(NULL, "--show-toplevel");
    named.start = realpath(".", NULL);
    return NULL;
}

/* Submodules and private worktrees below its top are checkouts of their own. */
static bool is_in_named(const char *dir)
{
    if (!dir || g_strcmp0(dir, named.start) == 0 || g_strcmp0(dir, named.top) == 0)
        return true;
    g_autofree char *parent = g_path_get_dirname(dir);
    return path_below(named.top, dir) && !folder_has(dir, ".git") && is_in_named(parent);
}

char **command_environment(const char *dir)
{
    static GOnce once = G_ONCE_INIT;
    char **env = command_scrub_environment(g_get_environ());
    if (!g_getenv("GIT_DIR") && !g_getenv("GIT_WORK_TREE"))
        return env;
    g_once(&once, find_named, NULL);
    if (!named.git_dir || !is_in_named(dir))
        return env;
    env = g_environ_setenv(env, "GIT_DIR", named.git_dir, true);
    return named.top ? g_environ_setenv(env, "GIT_WORK_TREE", named.top, true) : env;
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
    g_auto(GStrv) env = command_environment(dir);
    ChildSpec git = { .argv = (const char *const *)argv,
                      .env = (const char *const *)env,
                      .dir = dir,
                      .is_unmasked = true };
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
