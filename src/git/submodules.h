/* Brings submodules to the commits that the checkout at `top` records for them. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* The paths that its .gitmodules names; never NULL. */
char **submodules_paths(const char *top);

/* For the user's checkout: only the submodules that they have initialised. */
bool submodules_update(const char *top, GError **error);

/* For a private worktree: all but those that are switched off, without touching the user's
 * configuration. They are cloned from the user's copies under the git directory `source`, or
 * their checkout `source_top` (which may be NULL), where those exist, which needs no network. Those
 * of the `earlier` paths that are no longer submodules are cleared away. */
bool submodules_follow(const char *top, const char *source, const char *source_top, char **earlier,
                       GError **error);

/* For each of `targets`, a child of the private worktree's HEAD whose submodule at `path` is at
 * that commit. The path may lead through other submodules. The same arguments give the same ids. */
char **submodules_commit_moves(const char *top, const char *source, const char *source_top,
                               const char *path, char **targets, GError **error);

/* Whether the submodules that two commits have at those paths share their name or their URL. */
bool submodules_are_same(const char *dir, const char *const commits[2], const char *const paths[2]);
