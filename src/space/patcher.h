/* Gives each commit a child that has the patches, on no branch. Checking that out in its place
 * leaves the rest to git: only files that differ are written, files that a patch adds come and go,
 * and the checkout is not dirty. */
#pragma once
#include "src/model/patches.h"
#include "src/space/location.h"

typedef struct Patcher Patcher;

/* Borrows both. There may be no patches. */
Patcher *patcher_new(const Location *location, const Patches *patches);
void patcher_free(Patcher *patcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Patcher, patcher_free)

/* The patcher keeps the result. A patch that does not apply is no error. Safe from any thread. */
const Patched *patcher_patch(Patcher *patcher, const char *commit, GError **error);

/* Fails if the patches fit neither end, or would make the two alike. */
bool patcher_check_ends(Patcher *patcher, const char *old, const char *new, GError **error);
