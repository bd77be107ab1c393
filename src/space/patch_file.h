/* Patch files as people have them: plain diffs and the mail of `git format-patch`, perhaps saved on
 * Windows. */
#pragma once
#include <glib.h>

/* Its text without a byte order mark or the CRLF of another system, and with a last line feed. */
GBytes *patch_file_read(const char *path, GError **error);

/* Of GBytes: each mail that holds a diff, or else the whole text. Each may be included or not by
 * itself. */
GPtrArray *patch_file_split(GBytes *text);
