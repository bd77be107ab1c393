/* What the user names by a git revision, in the repository of the current folder. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The full id of the commit. */
char *revision_commit(const char *revision, GError **error);

/* The id of a new commit on top of HEAD, with the tracked files as they are now; HEAD's own if they
 * are unchanged. No branch, stash or file changes. */
char *revision_of_working_tree(GError **error);

/* A commit is its own ancestor. False if either is unknown. */
bool revision_is_ancestor(const char *ancestor, const char *revision);

bool revision_has_parent(const char *id);

/* How many commits along the first parents of `new` are not in the history of `old`. */
bool revision_distance(const char *old, const char *new, uint64_t *distance, GError **error);

/* The id of the commit that is `*distance` first parents before `id`, or else of the first one. It
 * sets `*distance` to how far that is, and `*is_first` to whether it has no parent. */
char *revision_back(const char *id, uint64_t *distance, bool *is_first, GError **error);

/* The ids of OLD, unless that is NULL, and NEW. Fails if they are one commit. With `in_place`,
 * first puts HEAD back if a killed search left it elsewhere, since the names may depend on it. */
char **revision_ends(const char *old, const char *new, bool in_place, GError **error);

/* Both paths start at the top of the repository. */
typedef bool (*FileIsNeeded)(const char *other, const char *wanted);

/* Writes a file as it was at a revision below `folder`, with the others that it may need, and
 * returns its path there. `path` starts at the top of the repository or at the current folder. */
char *revision_extract_file(const char *revision, const char *path, FileIsNeeded is_needed,
                            const char *folder, GError **error);

/* The paths, from the top, of the files of `old` that `new` has changed or removed; or, with
 * `are_added`, of those that it has added. */
char **revision_differing_files(const char *old, const char *new, bool are_added, GError **error);
