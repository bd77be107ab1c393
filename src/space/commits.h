/* The commits of a git repository as a space. Each worker has private worktrees, unless one works
 * in the user's own checkout. */
#pragma once
#include "src/base/options.h"
#include "src/space/local_scripts.h"
#include "src/space/space.h"

/* --in-place, --worktree-dir, --keep-worktrees and --clean */
extern const Option workplace_flags[];

typedef struct {
    const Location *location; /* borrowed */
    size_t n_workers;
    bool in_place;
    const char *worktree_dir; /* NULL: in the store */
    const json_t *steps;      /* as stored: only searches with the same steps share builds */
    const Patches *patches;   /* borrowed; likewise */
    size_t n_builders;        /* of kept builds: the last so many of the workers */
    bool keeps_worktrees;     /* even after a kill */
} CommitsSettings;

/* Refuses to work in place in a dirty checkout. */
Space *commits_open(const CommitsSettings *settings, GError **error);

/* Makes `-- COMMAND` mean in a private worktree what it means in the user's checkout. */
void commits_bring_scripts(Space *space, const Pipeline *pipeline, bool is_per_file);

/* As `enter`, for a space on top of this one whose `point` has the commit `id`. Both are interned.
 */
bool commits_enter_as(Space *space, const SearchRun *run, const char *id, const char *point,
                      Stand *stand, GError **error);
