/* The user's folder as it was when a command began, to make private copies from. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* Copies `dir` to `snapshot`, but for .git, Python environments, and those of its own entries
 * whose absolute paths are in `left_out`. Returns a digest of the names, sizes and dates. */
char *snapshot_take(const char *dir, const char *snapshot, const char *const *left_out,
                    GError **error);

/* Replaces all that `copy` holds. */
bool snapshot_restore(const char *snapshot, const char *copy, GError **error);
