/* Copies what a reset or a clean of the user's checkout is about to discard into a new folder under
 * bisector/rescued in the common git directory, and says so. Folders are kept for 30 days. If a
 * call fails, discard nothing. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* Before a reset: the changed files. `forced_commit` is one that will be checked out over any
 * untracked file in its way, or NULL. */
bool rescue_changes(const char *top, const char *forced_commit, GError **error);

/* Before a reset and `git clean -fdx` with those --exclude options. With `after_build`, ignored
 * files are kept only until the next such call, or builds would fill the disk. */
bool rescue_all(const char *top, const char *const *exclusions, bool after_build, GError **error);
