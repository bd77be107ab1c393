/* Whether history holds a commit, under its own id or another. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* Sets `is_held` if `wanted` leads to `tip`, or a commit does that makes the same change or whose
 * message says that it is a copy. Both are full ids, and `wanted` has one parent. `dir` is the top
 * of a checkout, or a bare repository. */
bool backports_find(const char *dir, const char *tip, const char *wanted, bool *is_held,
                    GError **error);

/* Whether `wanted` leads to `tip`, but a merge has left out its change to some file. */
bool backports_was_dropped(const char *dir, const char *tip, const char *wanted);
