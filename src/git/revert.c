#include "src/git/revert.h"

#include "src/base/error.h"
#include "src/git/command.h"
#include "src/git/trees.h"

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
    g_autoptr(TreeEditor) editor = tree ? tree_editor_new(top, error) : NULL;
    g_autofree char *message = g_strconcat("Revert ", commit, NULL);
    return editor ? tree_commit(editor, tree, base, message, error) : NULL;
}
