/* What builds leave in a worktree, whose top folder is `top`. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The untracked files, but for logs, what else tests tend to leave, and the notes of build tools.
 */
GStrv products_list(const char *top, GError **error);

/* Paths from the top, with those in submodules. None for a folder that is no checkout. */
GStrv products_tracked(const char *top, GError **error);
GStrv products_untracked(const char *top, GError **error);

/* Of what any file holds. */
char *products_digest_of(const char *file);

bool products_remove(const char *top, GError **error);

/* For products that cannot be deleted: `make` and its like then take all of them as out of date. */
bool products_outdate(const char *top, GError **error);

/* A rule that installs or flashes a program only if it is newer would leave another tree's in
 * place. */
bool products_touch_programs(const char *top, GError **error);

/* From the path of each product to its digest. */
GHashTable *products_digests(const char *top);

/* Which products a build made. The others are its bookkeeping, or come from the tests. */
typedef struct {
    char **brought;   /* scripts that were copied in, or NULL: never */
    int64_t until_ms; /* files written by then, unless hidden. Programs count whenever written */
} BuiltFiles;

typedef enum { PRODUCTS_NONE, PRODUCTS_SAME, PRODUCTS_DIFFER } ProductsMatch;

/* Sets them against earlier digests, which may be NULL. A product that those lack differs. */
ProductsMatch products_match(const char *top, BuiltFiles built, GHashTable *digests);
