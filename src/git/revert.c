#include "src/git/revert.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/git/command.h"
#include "src/git/repo.h"

/* Written out, since `git commit` would bring in the user's name, hooks, signature and the time. */
static char *write_commit(const char *top, const char *tree, const char *base, const char *commit,
                          GError **error)
{
    g_autofree char *time = command_line(
        top, GIT_ARGS("log", "-1", "--no-show-signature", "--format=%ct", base, "--"), error);
    if (!time)
        return NULL;
    g_autofree char *who = g_strdup_printf("bisector <bisector@invalid> %s +0000", time);
    g_autofree char *text = g_strdup_printf(
        "tree %s\nparent %s\nauthor %s\ncommitter %s\n\nRevert %s\n", tree, base, who, who, commit);
    g_autofree char *git_dir = repo_git_dir(top);
    if (!git_dir)
        return fail_null(error, "%s is no longer a worktree", top);
    g_autofree char *path = g_build_filename(git_dir, "BISECTOR_REVERT", NULL);
    if (!file_write(path, text, strlen(text), error))
        return NULL;
    return command_line(top, GIT_ARGS("hash-object", "-t", "commit", "-w", "--no-filters", path),
                        error);
}

char *revert_commit(Checkout *scratch, const char *base, const char *commit, char ***conflicts,
                    GError **error)
{
    const char *top = checkout_top(scratch);
    if (!checkout_move(scratch, base, error))
        return NULL;
    if (!command_succeeds(top,
                          GIT_ARGS("-c", "rerere.enabled=false", "revert", "--no-commit",
                                   "--mainline", "1", commit),
                          error)) {
        *conflicts = command_fields(
            top,
            GIT_ARGS("diff-index", "--cached", "-z", "--name-only", "--diff-filter=U", base, "--"),
            NULL);
        return NULL;
    }
    if (command_succeeds(
            top,
            GIT_ARGS("diff-index", "--cached", "--quiet", "--ignore-submodules=none", base, "--"),
            NULL))
        return fail_null(error, "its changes are gone already");
    g_autofree char *tree = command_line(top, GIT_ARGS("write-tree"), error);
    return tree ? write_commit(top, tree, base, commit, error) : NULL;
}
