/* Gives a private worktree what the user has beyond the commit. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* Copies the named files and folders to the same paths below `copy`, with one more option of cp. */
bool mirror_paths(const char *source, const char *copy, const GPtrArray *names, const char *option,
                  GError **error);

/* `source` and `copy` are the tops of two checkouts of one repository. Makes the files of `copy`
 * those of `source`: changed, deleted, untracked and ignored ones too, also in submodules. Left
 * out are the absolute paths in `spared`, and the build folders of CMake and Meson,
 * which work only where they were made. */
bool mirror_changes(const char *source, const char *copy, const char *const *spared,
                    GError **error);
