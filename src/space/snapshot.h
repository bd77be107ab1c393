/* The user's folder as it was when a command began, to make private copies from. */
#pragma once
#include "src/base/json.h"

/* Copies `dir` to `snapshot`, but for .git, folders that are bound to their own path, and those of
 * its own entries whose absolute paths are in `left_out`. Files get dates that make a build take
 * nothing in it as up to date. Returns a map from each entry to a digest of all that it holds. */
json_t *snapshot_take(const char *dir, const char *snapshot, const char *const *left_out,
                      GError **error);

/* Replaces all that `copy` holds. */
bool snapshot_restore(const char *snapshot, const char *copy, GError **error);
