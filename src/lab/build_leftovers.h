/* For a worker that builds where it tests: keeps what an earlier build left from passing for the
 * outputs of the next. In a private tree it is deleted. In the user's folder it gets a hidden name,
 * and comes back in the end unless a build has made it again. After a kill, the next command with
 * the same outputs brings it back. Files that git tracks stay as they are. */
#pragma once
#include "src/space/location.h"

typedef struct Leftovers Leftovers;

/* Borrows the location and takes the patterns, of which there may be none. */
Leftovers *leftovers_new(const Location *location, char **patterns);
void leftovers_free(Leftovers *leftovers);

/* Before the steps run in `dir`. It does nothing if they last ran there on the same sources, so
 * that a build may then find its outputs up to date. `commit` is interned, or NULL. */
bool leftovers_clear(Leftovers *leftovers, const char *dir, const char *commit, bool dirty,
                     GError **error);
