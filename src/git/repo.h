/* The repository that holds `dir` (NULL: the current directory). Free strings with g_free(). */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* Absolute paths; NULL outside a repository. A bare repository has no top. */
char *repo_common_dir(const char *dir);
char *repo_top_dir(const char *dir);

/* The checkout's own git directory, which a linked worktree does not share. */
char *repo_git_dir(const char *dir);

/* The full id of the commit that a revision names. */
char *repo_resolve(const char *dir, const char *revision, GError **error);

bool repo_is_shallow(const char *dir);

/* Whether tracked files differ from HEAD. Writes nothing, not even the index. */
bool repo_is_dirty(const char *dir);

/* Fails during a merge or the like that a reset, or with `moves_head` a checkout, would upset. */
bool repo_check_idle(const char *top, bool moves_head, GError **error);

/* The --exclude options that spare those absolute paths, which may be NULL. */
char **repo_exclusions(const char *top, const char *const *paths);

/* A hard reset, then `git clean -fdx` of the whole checkout, but for the absolute files and
 * folders in `spared_paths`, which may be NULL. */
bool repo_clean(const char *dir, const char *const *spared_paths, GError **error);

/* The paths, from the top, in which a commit differs from its first parent. */
char **repo_changed_paths(const char *dir, const char *commit, GError **error);
