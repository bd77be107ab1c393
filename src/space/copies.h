/* Private copies of the user's checkout as it stands, so that the workers of `run` can build at
 * the same time. */
#pragma once
#include "src/engine/session.h"

typedef struct Copies Copies;

/* Whether the option "worktrees", or else several workers and a build step, call for them. */
bool copies_wanted(const Session *session);

/* One for each worker, all made now, so that later edits reach none. */
Copies *copies_new(const Session *session, GError **error);

/* Removes them. */
void copies_free(Copies *copies);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Copies, copies_free)

/* Where that worker's steps run. */
char *copies_dir(const Copies *copies, unsigned worker);
