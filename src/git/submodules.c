#include "src/git/submodules.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/json.h"
#include "src/git/command.h"
#include "src/git/repo.h"
#include "src/git/trees.h"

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

/* Unless told not to, git asks the origin even for a commit that it has, if no branch leads to it.
 */
bool submodules_update(const char *top, GError **error)
{
    return !folder_has(top, ".gitmodules") ||
           command_succeeds(top,
                            GIT_ARGS("submodule", "--quiet", "update", "--recursive", "--checkout",
                                     "--no-fetch"),
                            NULL) ||
           command_succeeds(
               top, GIT_ARGS("submodule", "--quiet", "update", "--recursive", "--checkout"), error);
}

/* Clones it from `local_copy` if that is not NULL. */
static bool update_one(const char *top, const char *name, const char *path, const char *local_copy,
                       bool fetches, GError **error)
{
    g_autofree char *active = g_strdup_printf("submodule.%s.active=true", name);
    g_autofree char *url = g_strconcat("submodule.", name, ".url=", local_copy, NULL);
    const char *const *settings =
        local_copy ? GIT_ARGS("-c", active, "-c", url, "-c", "protocol.file.allow=always")
                   : GIT_ARGS("-c", active);
    const char *const *update = GIT_ARGS("--literal-pathspecs", "submodule", "--quiet", "update",
                                         "--force", "--checkout", fetches ? NULL : "--no-fetch");
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)update);
    g_strv_builder_add_many(builder, "--", path, NULL);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    g_autofree char *output =
        command_output(top, settings, (const char *const *)words, NULL, error);
    return output != NULL;
}

/* Best effort: the copy may lack the commit, which the real origin is then asked for. */
static void clone_from_copy(const char *top, const char *name, const char *path, const char *copy)
{
    g_autofree char *git_dir = repo_git_dir(top);
    g_autofree char *clone = g_build_filename(git_dir ? git_dir : top, "modules", name, NULL);
    if (folder_has(clone, "HEAD") || !folder_has(copy, "HEAD"))
        return;
    update_one(top, name, path, copy, false, NULL);
    g_autofree char *their_config = g_build_filename(copy, "config", NULL);
    g_autofree char *our_config = g_build_filename(clone, "config", NULL);
    g_autofree char *origin =
        command_line(top, GIT_ARGS("config", "--file", their_config, "remote.origin.url"), NULL);
    if (origin)
        command_succeeds(top, GIT_ARGS("config", "--file", our_config, "remote.origin.url", origin),
                         NULL);
}

/* The user's copy may have gained the commit since it was cloned. */
static bool fetch_from_copy(const char *top, const char *path, const char *copy)
{
    g_autofree char *dir = g_build_filename(top, path, NULL);
    g_autofree char *entry = g_strconcat("HEAD:", path, NULL);
    g_autofree char *commit = command_line(top, GIT_ARGS("rev-parse", entry), NULL);
    return commit && folder_has(dir, ".git") &&
           command_succeeds(dir,
                            GIT_ARGS("-c", "protocol.file.allow=always", "-c", "protocol.version=2",
                                     "fetch", "--quiet", "--no-tags", "--no-recurse-submodules",
                                     copy, commit),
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
    bool is_there =
        update_one(top, name, path, NULL, false, NULL) ||
        (fetch_from_copy(top, path, copy) && update_one(top, name, path, NULL, false, NULL));
    return (is_there || update_one(top, name, path, NULL, true, error)) &&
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

/* The name of the submodule that is at `path` or holds it; or NULL. */
static const char *name_around(json_t *submodules, const char *path)
{
    const char *name;
    json_t *own;
    json_object_foreach (submodules, name, own)
        if (path_below(json_string_value(own), path))
            return name;
    return NULL;
}

/* Each level's commits go in the user's copy of that level, where all worktrees can get them. */
char **submodules_commit_moves(const char *top, const char *source, const char *source_top,
                               const char *path, char **targets, GError **error)
{
    g_autoptr(json_t) submodules = list_submodules(top);
    const char *name = name_around(submodules, path);
    const char *own = name ? json_get_text(submodules, name) : path;
    g_auto(GStrv) between = NULL;
    if (!g_str_equal(own, path)) {
        g_autofree char *copy_top = source_top ? g_build_filename(source_top, own, NULL) : NULL;
        g_autofree char *copy = users_copy(source, name, copy_top);
        g_autofree char *inner_top = g_build_filename(top, own, NULL);
        if (!folder_has(copy, "HEAD"))
            return fail_null(error, "your checkout lacks %s: run `git submodule update --init`",
                             own);
        between = submodules_commit_moves(inner_top, copy, copy_top, path_below(own, path), targets,
                                          error);
        targets = between;
    }
    g_autofree char *base = targets ? repo_resolve(top, "HEAD", error) : NULL;
    bool is_checked_out = source_top && folder_has(source_top, ".git");
    g_autoptr(TreeEditor) editor =
        base ? tree_editor_new(is_checked_out ? source_top : source, error) : NULL;
    return editor ? tree_commit_moves(editor, base, own, targets, error) : NULL;
}

/* What the .gitmodules of a commit says of the submodule at `path`: its name, or its `key`. */
static char *declared(const char *dir, const char *commit, const char *path, const char *key)
{
    g_autofree char *blob = g_strconcat("--blob=", commit, ":.gitmodules", NULL);
    g_auto(GStrv) found =
        command_fields(dir,
                       GIT_ARGS("config", "-z", blob, "--name-only", "--fixed-value",
                                "--get-regexp", "^submodule\\..+\\.path$", path),
                       NULL);
    if (!found || !*found)
        return NULL;
    *strrchr(*found, '.') = '\0';
    g_autofree char *setting = g_strconcat(*found, ".", key, NULL);
    return key ? command_line(dir, GIT_ARGS("config", blob, setting), NULL) : g_strdup(*found);
}

bool submodules_are_same(const char *dir, const char *const commits[2], const char *const paths[2])
{
    static const char *const keys[] = { NULL, "url" };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        g_autofree char *one = declared(dir, commits[0], paths[0], keys[i]);
        g_autofree char *other = declared(dir, commits[1], paths[1], keys[i]);
        if (one && g_strcmp0(one, other) == 0)
            return true;
    }
    return false;
}
