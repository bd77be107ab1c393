/* The folder where reports go when no name is given. */
#pragma once
#include <glib.h>

/* `git_common_dir` is NULL outside a repository. */
char *store_dir(const char *git_common_dir);

/* A name that no other report has. `commit` may be NULL. */
char *store_new_path(const char *store, const char *kind, const char *commit);

/* Paths of the reports of a kind (NULL: of any), last written first. */
GPtrArray *store_list(const char *store, const char *kind);

/* The first of those; with `commit`, the first made at that commit. NULL if there is none. */
char *store_latest(const char *store, const char *kind, const char *commit);
