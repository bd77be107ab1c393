#include "src/git/submodules.h"

#include "src/base/files.h"
#include "src/base/json.h"
#include "src/git/command.h"
#include "src/git/repo.h"

static bool is_submodule(const char *top, const char *path)
{
    g_autofree char *entry =
        command_line(top, GIT_ARGS("--literal-pathspecs", "ls-tree", "HEAD", "--", path), NULL);
    return entry && g_str_has_prefix(entry, "160000 ");
}

/* Names to paths. A .gitmodules may name anything, so only paths that HEAD confirms are kept. */
static json_t *list_submodules(const char *top)
{
    json_t *paths = json_object();
    if (!folder_has(top, ".gitmodules"))
        return paths;
    g_auto(GStrv) settings = command_fields(top,
                                            GIT_ARGS("config", "-z", "--file", ".gitmodules",
                                                     "--get-regexp", "^submodule\\..+\\.path$"),
                                            NULL);
    for (char **setting = settings; setting && *setting; setting++) {
        const char *name = *setting + strlen("submodule.");
        const char *name_end = strstr(name, ".path\n");
        const char *path = name_end ? name_end + strlen(".path\n") : NULL;
        g_autofree char *key = path ? g_strndup(name, name_end - name) : NULL;
        if (path && is_submodule(top, path))
            json_object_set_new_nocheck(paths, key, json_string_nocheck(path));
    }
    return paths;
}

char **submodules_paths(const char *top)
{
    g_autoptr(json_t) submodules = list_submodules(top);
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    const char *name;
    json_t *path;
    json_object_foreach (submodules, name, path)
        g_strv_builder_add(paths, json_string_value(path));
    return g_strv_builder_end(paths);
}

bool submodules_update(const char *top, GError **error)
{
    return !folder_has(top, ".gitmodules") ||
           command_succeeds(
               top, GIT_ARGS("submodule", "--quiet", "update", "--recursive", "--checkout"), error);
}

/* Clones it from `local_copy` if that is not NULL. */
static bool update_one(const char *top, const char *name, const char *path, const char *local_copy,
                       GError **error)
{
    g_autofree char *active = g_strdup_printf("submodule.%s.active=true", name);
    g_autofree char *url = g_strconcat("submodule.", name, ".url=", local_copy, NULL);
    const char *const *settings =
        local_copy ? GIT_ARGS("-c", active, "-c", url, "-c", "protocol.file.allow=always")
                   : GIT_ARGS("-c", active);
    g_autofree char *output =
        command_output(top, settings,
                       GIT_ARGS("--literal-pathspecs", "submodule", "--quiet", "update", "--force",
                                "--checkout", "--", path),
                       NULL, error);
    return output != NULL;
}

/* Best effort: the copy may lack the commit, which the real origin is then asked for. */
static void clone_from_copy(const char *top, const char *name, const char *path, const char *copy)
{
    g_autofree char *git_dir = repo_git_dir(top);
    g_autofree char *clone = g_build_filename(git_dir ? git_dir : top, "modules", name, NULL);
    if (folder_has(clone, "HEAD") || !folder_has(copy, "HEAD"))
        return;
    update_one(top, name, path, copy, NULL);
    g_autofree char *their_config = g_build_filename(copy, "config", NULL);
    g_autofree char *our_config = g_build_filename(clone, "config", NULL);
    g_autofree char *origin =
        command_line(top, GIT_ARGS("config", "--file", their_config, "remote.origin.url"), NULL);
    if (origin)
        command_succeeds(top, GIT_ARGS("config", "--file", our_config, "remote.origin.url", origin),
                         NULL);
}

static bool is_set_to(const char *top, const char *file_option, const char *name, const char *key,
                      const char *value)
{
    g_autofree char *setting = g_strdup_printf("submodule.%s.%s", name, key);
    return command_succeeds(
        top, GIT_ARGS("config", file_option, "--fixed-value", "--get", setting, value), NULL);
}

static bool is_unwanted(const char *top, const char *name, const char *copy)
{
    return is_set_to(top, "--includes", name, "active", "false") ||
           (!folder_has(copy, "HEAD") &&
            (is_set_to(top, "--includes", name, "update", "none") ||
             is_set_to(top, "--file=.gitmodules", name, "update", "none")));
}

static bool follow_one(const char *top, const char *source, const char *name, const char *path,
                       GError **error)
{
    g_autofree char *copy = g_build_filename(source, "modules", name, NULL);
    if (is_unwanted(top, name, copy))
        return true;
    g_autofree char *inner_top = g_build_filename(top, path, NULL);
    g_auto(GStrv) earlier = submodules_paths(inner_top);
    clone_from_copy(top, name, path, copy);
    return update_one(top, name, path, NULL, error) &&
           submodules_follow(inner_top, copy, earlier, error);
}

/* Git leaves a dropped submodule's files behind, where the next build would find them. */
static bool clear_dropped(const char *top, char **earlier, GError **error)
{
    bool cleared = false;
    for (; *earlier; earlier++) {
        g_autofree char *folder = g_build_filename(top, *earlier, NULL);
        if (!folder_has(folder, ".git") || is_submodule(top, *earlier))
            continue;
        if (!remove_tree(folder, error))
            return false;
        cleared = true;
    }
    return !cleared ||
           command_succeeds(top, GIT_ARGS("reset", "--quiet", "--hard", "--no-recurse-submodules"),
                            error);
}

bool submodules_follow(const char *top, const char *source, char **earlier, GError **error)
{
    if (!clear_dropped(top, earlier, error))
        return false;
    g_autoptr(json_t) submodules = list_submodules(top);
    const char *name;
    json_t *path;
    json_object_foreach (submodules, name, path)
        if (!follow_one(top, source, name, json_string_value(path), error))
            return false;
    return true;
}
