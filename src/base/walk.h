/* Finding files. Lists are in natural order ("run2" before "run10") and own their paths. */
#pragma once
#include <glib.h>

/* For g_ptr_array_sort() of strings. */
int compare_naturally(const void *a, const void *b);

/* The regular files below a folder. Hidden names and links to folders are passed over. */
GPtrArray *walk_files(const char *folder, GError **error);

/* What a shell pattern matches, relative to `dir` unless absolute. `**` spans folders. A path
 * that exists as it is written matches itself. */
GPtrArray *walk_pattern(const char *dir, const char *pattern);
