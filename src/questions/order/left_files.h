/* The files that tests leave in the tree, through which one run could pollute the next. */
#pragma once
#include "src/base/json.h"

typedef struct LeftFiles LeftFiles;

/* Notes the tree as it is. Paths are from `top`, and the absolute ones in `spared` are never looked
 * at. `theirs`, which is borrowed and may grow, is the set of paths that the tests have added. They
 * go into `aside`, which may still hold some from a search that was killed. */
LeftFiles *left_files_new(const char *top, const char *const *spared, GHashTable *theirs,
                          const char *aside);
void left_files_free(LeftFiles *left);

/* Adds to two arrays the new paths that may be set aside, and all others that are new, changed or
 * gone. Unless `takes_any`, only `theirs` and paths much like them may be, since others may be the
 * user's. Logs, caches and what compilers make are left out. */
void left_files_list(const LeftFiles *left, bool takes_any, json_t *added, json_t *changed);

/* Moves the tests' new files away. Nothing is deleted, since one might still be the user's. */
bool left_files_set_aside(LeftFiles *left, GError **error);

/* Returns the latest of each to its place, if that is free. */
void left_files_put_back(LeftFiles *left);
