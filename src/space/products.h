/* What builds leave in a worktree, whose top folder is `top`. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* The untracked files, but for logs and what else tests tend to leave. */
GStrv products_list(const char *top, GError **error);

bool products_remove(const char *top, GError **error);

/* For products that cannot be deleted: `make` and its like then take all of them as out of date. */
bool products_outdate(const char *top, GError **error);

/* A rule that installs or flashes a program only if it is newer would leave another tree's in
 * place. */
bool products_touch_programs(const char *top, GError **error);

/* A digest of the programs among the products, but for those whose base name is in `brought`, which
 * may be NULL. If there is none: with `or_any`, a digest of the other products, and else NULL.
 * Programs come first since a build's own bookkeeping differs every time. */
char *products_digest(const char *top, char **brought, bool or_any);
