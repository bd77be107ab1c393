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

/* By the user's settings, in the order of gitsubmodules(7). One that they never mention is active,
 * since an older commit may need a submodule that they have had no cause to initialise. */
static bool is_active(const char *top, const char *source, const char *name, const char *path)
{
    g_autofree char *setting = g_strdup_printf("submodule.%s.active", name);
    g_autofree char *active =
        command_line(top, GIT_ARGS("--git-dir", source, "config", "--type=bool", setting), NULL);
    if (active)
        return g_str_equal(active, "true");
    g_auto(GStrv) pathspecs = command_fields(
        top, GIT_ARGS("--git-dir", source, "config", "-z", "--get-all", "submodule.active"), NULL);
    if (!pathspecs)
        return true;
    size_t length = 0;
    g_autofree char *matches = command_output(top, GIT_ARGS("ls-files", "-z", "--"),
                                              (const char *const *)pathspecs, &length, NULL);
    for (size_t at = 0; at < length; at += strlen(matches + at) + 1)
        if (g_str_equal(matches + at, path))
            return true;
    return false;
}

static bool is_never_updated(const char *top, const char *name)
{
    return is_set_to(top, "--includes", name, "update", "none") ||
           is_set_to(top, "--file=.gitmodules", name, "update", "none");
}

/* The git directory of the user's copy, which is in its own folder if it was cloned by hand. */
static char *users_copy(const char *source, const char *name, const char *folder)
{
    g_autofree char *embedded = folder ? g_build_filename(folder, ".git", NULL) : NULL;
    return embedded && folder_has(embedded, "HEAD")
               ? g_steal_pointer(&embedded)
               : g_build_filename(source, "modules", name, NULL);
}

static bool follow_one(const char *top, const char *source, const char *source_top,
                       const char *name, const char *path, GError **error)
{
    g_autofree char *copy_top = source_top ? g_build_filename(source_top, path, NULL) : NULL;
    g_autofree char *copy = users_copy(source, name, copy_top);
    if (!is_active(top, source, name, path) ||
        (!folder_has(copy, "HEAD") && is_never_updated(top, name)))
        return true;
    g_autofree char *inner_top = g_build_filename(top, path, NULL);
    g_auto(GStrv) earlier = submodules_paths(inner_top);
    clone_from_copy(top, name, path, copy);
    return update_one(top, name, path, NULL, error) &&
           submodules_follow(inner_top, copy, copy_top, earlier, error);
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

bool submodules_follow(const char *top, const char *source, const char *source_top, char **earlier,
                       GError **error)
{
    if (!clear_dropped(top, earlier, error))
        return false;
    g_autoptr(json_t) submodules = list_submodules(top);
    const char *name;
    json_t *path;
    json_object_foreach (submodules, name, path)
        if (!follow_one(top, source, source_top, name, json_string_value(path), error))
            return false;
    return true;
}
