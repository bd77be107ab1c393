/* The user's folder as it was when a command began, to make private copies from. */
#pragma once
#include "src/base/json.h"

/* Copied files get dates between these: 2 January 1980 and 1981. Zip files cannot hold much earlier
 * ones. */
enum { SNAPSHOT_FIRST_DATE = 315619200, SNAPSHOT_END_DATE = 347241600 };

/* Copies `dir` to `snapshot`, but for .git, folders that are bound to their own path, and those of
 * its own entries whose absolute paths are in `left_out`. Files get dates that make a build take
 * nothing in it as up to date. Returns a map from each entry to a digest of all that it holds.
 * `written` gets the relative paths of the files that were not unpacked there, the newest first. */
json_t *snapshot_take(const char *dir, const char *snapshot, const char *const *left_out,
                      GPtrArray *written, GError **error);

/* Replaces all that `copy` holds. */
bool snapshot_restore(const char *snapshot, const char *copy, GError **error);

/* A digest of the files that steps had put in a copy by `until_ms`, since the epoch, but for logs.
 * With `only_read`, those count that were read since snapshot_forget_reads(), or all if the file
 * system does not tell. */
char *snapshot_digest_changes(const char *copy, int64_t until_ms, bool only_read);
void snapshot_forget_reads(const char *copy);
