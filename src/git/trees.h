/* Makes trees and commits out of others, in the repository's object store alone: no checkout, index
 * or branch of the user's is touched. Ids are full ones; free those that are returned. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* Holds a folder of temporary files. One thread at a time. */
typedef struct TreeEditor TreeEditor;

/* `dir` is the top of a checkout, or a bare repository. */
TreeEditor *tree_editor_new(const char *dir, GError **error);
void tree_editor_free(TreeEditor *editor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TreeEditor, tree_editor_free)

char *tree_of_commit(const TreeEditor *editor, const char *commit, GError **error);

/* Fails with git's reason unless the text is a well-formed patch. */
bool tree_check_patch(const TreeEditor *editor, GBytes *patch, GError **error);

/* Whether the patch could be undone in the tree. */
bool tree_has_patch(const TreeEditor *editor, const char *tree, GBytes *patch);

/* These three return the changed tree, which is the same one if it has the change already. An error
 * says in one line what stands in the way. Paths are from the top. */
char *tree_apply(const TreeEditor *editor, const char *tree, GBytes *patch, GError **error);
/* `spared` are paths that it leaves alone. */
char *tree_pick(const TreeEditor *editor, const char *tree, const char *commit, char **spared,
                GError **error);
char *tree_take(const TreeEditor *editor, const char *tree, const char *commit, const char *path,
                GError **error);

/* The paths at which two trees differ. */
char **tree_differences(const TreeEditor *editor, const char *one, const char *other,
                        GError **error);

/* A child of `parent` with that tree. The same arguments give the same id. */
char *tree_commit(const TreeEditor *editor, const char *tree, const char *parent,
                  const char *message, GError **error);

/* For each of `targets`, a child of `parent` whose submodule at `path` is at that commit. Likewise,
 * the same arguments give the same ids. */
char **tree_commit_moves(const TreeEditor *editor, const char *parent, const char *path,
                         char **targets, GError **error);
