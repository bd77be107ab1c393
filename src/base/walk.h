/* Finding files. Lists are in natural order ("run2" before "run10") and own their paths. */
#pragma once
#include <glib.h>

/* For g_ptr_array_sort() of strings. */
int compare_naturally(const void *a, const void *b);

/* What is below a folder, but for hidden names: its regular files, its links to nothing, and its
 * empty folders, which end in a slash. Links to other folders are followed, unless they lead back
 * up. Nothing is listed both through a link and under its own name. */
GPtrArray *walk_everything(const char *folder, GError **error);

/* What a shell pattern matches, relative to `dir` unless absolute. `**` spans folders, but not
 * links to them. A path that exists as it is written matches itself. */
GPtrArray *walk_pattern(const char *dir, const char *pattern);
