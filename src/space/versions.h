/* A list of versions as a space. Nothing is checked out: the steps bring in the version themselves,
 * in a fresh copy of the user's folder. Unpacked sources keep their dates, so a build on top of
 * another version's would be stale. */
#pragma once
#include "src/space/local_scripts.h"
#include "src/space/space.h"

/* All of it is borrowed. */
typedef struct {
    const Location *location;
    const json_t *list;       /* oldest first */
    const Pipeline *pipeline; /* NULL if nothing runs */
    const char *report;       /* its path */
    size_t n_copies;          /* one for each worker and builder; 0 to run in the folder itself */
    const char *worktree_dir; /* for the copies; NULL: in the store */
} VersionsSettings;

/* It has no `revert` and no submodules. */
Space *versions_open(const VersionsSettings *settings, GError **error);

/* From each entry of the folder that was copied to its digest; NULL in place. It is borrowed. */
json_t *versions_copied(const Space *space);

/* Once the pipeline is final: makes `-- COMMAND` mean in a copy what it means in the folder. */
void versions_adapt_command(Space *space, const Pipeline *pipeline, bool is_per_file);
