/* Lends a replayed iteration the original's artifacts, as a copy that its steps may change. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* `source` is a folder, a .tar.gz of one, or the URL of that. */
bool stock_fill(const char *source, const char *dir, GError **error);

/* What the folder holds now, for stock_clear(). */
GHashTable *stock_list(const char *dir);

/* Removes what is still as listed, and the folders that this empties. True if all has gone. */
bool stock_clear(const char *dir, GHashTable *listed);
