#include "src/git/repo.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/text.h"
#include "src/git/command.h"

#include <stdlib.h>

static char *ask_for_path(const char *dir, const char *question)
{
    return command_line(dir, GIT_ARGS("rev-parse", "--path-format=absolute", question), NULL);
}

char *repo_common_dir(const char *dir)
{
    return ask_for_path(dir, "--git-common-dir");
}

char *repo_top_dir(const char *dir)
{
    return ask_for_path(dir, "--show-toplevel");
}

char *repo_git_dir(const char *dir)
{
    return ask_for_path(dir, "--git-dir");
}

bool repo_is_shallow(const char *dir)
{
    g_autofree char *answer =
        command_line(dir, GIT_ARGS("rev-parse", "--is-shallow-repository"), NULL);
    return g_strcmp0(answer, "true") == 0;
}

char *repo_resolve(const char *dir, const char *revision, GError **error)
{
    /* In ":/text" a suffix would be taken as more text, and the match is a commit anyway. */
    g_autofree char *peeled =
        g_strconcat(revision, g_str_has_prefix(revision, ":/") ? "" : "^{commit}", NULL);
    g_autofree char *id =
        command_line(dir, GIT_ARGS("rev-parse", "--verify", "--end-of-options", peeled), NULL);
    if (id && g_ascii_isxdigit(id[0]))
        return g_steal_pointer(&id);
    if (command_succeeds(dir, GIT_ARGS("rev-parse", "--git-dir"), error))
        return fail_null(error, "'%s' names no commit of this repository%s", revision,
                         repo_is_shallow(dir) ? ", which is shallow: try `git fetch --unshallow`"
                                              : "");
    g_prefix_error(error, "cannot look up '%s': ", revision);
    return NULL;
}

bool repo_is_dirty(const char *dir)
{
    g_autofree char *changes = command_line(
        dir, GIT_ARGS("--no-optional-locks", "status", "--porcelain", "--untracked-files=no"),
        NULL);
    return changes && *changes;
}

/* Git names the top with links resolved, and the file itself may not exist yet. */
static char *resolve_folders(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *real = realpath(folder, NULL);
    return g_canonicalize_filename(name, real ? real : folder);
}

static void add_exclusion(GStrvBuilder *options, const char *top, const char *path)
{
    const char *below = path ? path_below(top, path) : NULL;
    if (!below || !*below)
        return;
    g_autofree char *pattern = backslash_escape(below, "\\*?[ ");
    g_autofree char *option = g_strconcat("--exclude=/", pattern, NULL);
    g_strv_builder_add(options, option);
}

char **repo_exclusions(const char *top, const char *const *paths)
{
    g_autoptr(GStrvBuilder) options = g_strv_builder_new();
    for (size_t i = 0; paths && paths[i]; i++) {
        g_autofree char *named = resolve_folders(paths[i]);
        g_autofree char *linked = realpath(paths[i], NULL);
        add_exclusion(options, top, named);
        add_exclusion(options, top, linked);
    }
    return g_strv_builder_end(options);
}

bool repo_clean(const char *dir, const char *const *spared_paths, GError **error)
{
    g_autofree char *top = repo_top_dir(dir);
    if (!top)
        return fail(error, "there is no git checkout here to clean");
    if (!command_succeeds(top, GIT_ARGS("reset", "--hard", "--quiet", "--no-recurse-submodules"),
                          error))
        return false;
    g_auto(GStrv) exclusions = repo_exclusions(top, spared_paths);
    g_autofree char *output = command_output(top, GIT_ARGS("clean", "-fdxq"),
                                             (const char *const *)exclusions, NULL, error);
    return output;
}

bool repo_check_idle(const char *top, bool moves_head, GError **error)
{
    /* Git is asked for the refs, since with reftable they are not files. A reset ends those three,
     * and leaves the folders alone. */
    static const struct {
        const char *operation, *ref, *folder;
    } signs[] = {
        { "merge", .ref = "MERGE_HEAD" },       { "cherry-pick", .ref = "CHERRY_PICK_HEAD" },
        { "revert", .ref = "REVERT_HEAD" },     { "cherry-pick or revert", .folder = "sequencer" },
        { "rebase", .folder = "rebase-merge" }, { "rebase or `git am`", .folder = "rebase-apply" }
    };
    g_autofree char *git_dir = repo_git_dir(top);
    for (size_t i = 0; git_dir && i < G_N_ELEMENTS(signs); i++)
        if (signs[i].ref
                ? command_succeeds(top, GIT_ARGS("rev-parse", "-q", "--verify", signs[i].ref), NULL)
                : moves_head && folder_has(git_dir, signs[i].folder))
            return fail(error, "%s is in the middle of a %s: finish or abort it first", top,
                        signs[i].operation);
    return true;
}

char **repo_changed_paths(const char *dir, const char *commit, GError **error)
{
    return command_fields(dir,
                          GIT_ARGS("diff-tree", "-r", "-z", "--root", "--name-only",
                                   "--no-commit-id", "--diff-merges=first-parent", commit),
                          error);
}
