/* The history between two commits, as a map. `dir` is as in repo.h. */
#pragma once
#include "src/model/map.h"

/* The merge bases come first and weigh 0, since they cannot tell the ends apart. The ancestors of
 * exactly one end follow, and weigh 1. If OLD is an ancestor of NEW, it is the only base.
 *
 * `first_parent` leaves side branches out. `with_forks` adds the parent of each branch that forked
 * before OLD, last of all and with weight 0. Fails if the revisions name the same commit or share
 * no history. */
Map *range_load(const char *dir, const char *old_revision, const char *new_revision,
                bool first_parent, bool with_forks, GError **error);

/* Whether each commit changes a path that matches one of git's `pathspecs`, taken from `dir`.
 * Free it with g_free(). */
bool *range_touching(const char *dir, const Map *map, const char *const *pathspecs, GError **error);

/* Whether each commit is in the history of one of `ids`. Free it with g_free(). */
bool *range_leading_to(const char *dir, const Map *map, const char *const *ids, GError **error);

/* Whether each commit's whole message matches. Free it with g_free(). */
bool *range_mentioning(const char *dir, const Map *map, const GRegex *pattern, GError **error);
