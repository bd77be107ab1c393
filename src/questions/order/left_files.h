/* The files that tests leave in the tree, through which one run could pollute the next. */
#pragma once
#include "src/base/json.h"

typedef struct LeftFiles LeftFiles;

/* Notes the tree as it is, but for `known` ones, which are keys of that set. Paths are from
 * `top`. The absolute paths in `spared` are never looked at. */
LeftFiles *left_files_new(const char *top, const char *const *spared, GHashTable *known);
void left_files_free(LeftFiles *left);

/* Adds to two arrays the paths that are new, and those that were there and have changed or gone.
 * Logs, caches and what compilers make are left out. */
void left_files_list(const LeftFiles *left, json_t *added, json_t *changed);

/* Moves the new ones into `folder`. Nothing is deleted, since one might be the user's. */
bool left_files_set_aside(LeftFiles *left, const char *folder, GError **error);

/* Returns the latest of each to its place, if that is free. */
void left_files_put_back(LeftFiles *left);
