/* Gives a replayed iteration a copy of the original's artifacts, which its steps may change. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* `source` is a folder, a .tar.gz of one, or the URL of that. */
bool artifacts_copy(const char *source, const char *dir, GError **error);

/* What the folder holds now, for artifacts_remove_unchanged(). */
GHashTable *artifacts_snapshot(const char *dir);

/* Removes what is still as listed, and the folders that this empties. True if all has gone. */
bool artifacts_remove_unchanged(const char *dir, GHashTable *listed);
