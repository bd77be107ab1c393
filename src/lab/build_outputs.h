/* The files in a worktree that a build's `outputs` name. */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *top; /* of the worktree */
    const char *dir; /* inside it, where the patterns start */
    char **patterns;
} OutputTree;

/* Their paths from the top, sorted: what the patterns match, all that is below a folder, and what
 * links lead to in the worktree. No path goes through a link. Fails if a match lies outside, or
 * a link leads out to what was written since build_note_start(). */
GPtrArray *build_outputs_list(const OutputTree *tree, GError **error);

/* Deletes them, but for the files that git tracks. */
bool build_outputs_remove(const OutputTree *tree, GError **error);

/* A build that is killed may leave a file half written, which the next would take as up to date.
 * So the first deletes what was written since an earlier call that the second did not follow. */
bool build_note_start(const char *top, GError **error);
void build_note_success(const char *top);
