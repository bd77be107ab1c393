/* Makes a commit that reverts another, and that no branch or checkout of the user's points to. */
#pragma once
#include "src/git/checkout.h"

/* The id of a child of `base` without the changes that `commit` made to its first parent. The same
 * arguments give the same id. `scratch` is a private checkout, which is left dirty. On failure,
 * `conflicts` may be set to the paths in the way; free them with g_strfreev(). */
char *revert_commit(Checkout *scratch, const char *base, const char *commit, char ***conflicts,
                    GError **error);
