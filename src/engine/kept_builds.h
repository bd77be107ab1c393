/* Kept builds, as a search's workers see them: a worker never builds in its own tree, but gets the
 * outputs from the cache. So its tests cannot come upon what another commit's build has left. */
#pragma once
#include "src/engine/build_crew.h"

/* --builders and --cache-size */
extern const Option kept_build_flags[];

/* How many worktrees the session's builders need. 0 if it keeps no builds. */
size_t kept_builds_tree_count(const Session *session);

/* The steps by which the session's worktrees are named: all of them, or only the kept build's, so
 * that it is made at the same path whatever the tests are. */
json_t *kept_builds_tree_steps(const Session *session);

/* Checks the steps against the targets, before anything runs. */
bool kept_builds_check(const Session *session, GError **error);

typedef struct KeptBuilds KeptBuilds;

/* For a session that has begun. NULL if it keeps no builds. */
KeptBuilds *kept_builds_new(const Session *session, Space *space, CachedSettings *settings,
                            size_t n_workers);
void kept_builds_free(KeptBuilds *builds);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KeptBuilds, kept_builds_free)

BuildCrew *kept_builds_crew(KeptBuilds *builds);

/* When a worker is given a run. It may make the run start in a clean tree. */
void kept_builds_expect(KeptBuilds *builds, SearchRun *run, const char *id);

/* On the worker's thread: puts the outputs where it stands, unless they are there or the build
 * fails. False with no error if the wait was called off. `waited` is in seconds. */
bool kept_builds_supply(KeptBuilds *builds, const Worker *worker, const Stand *stand,
                        double *waited, GError **error);

/* The steps that are left for the worker's run: none if the build has failed, and all if builds
 * cannot be shared after all. */
StepsPart kept_builds_part(const KeptBuilds *builds, size_t worker);

/* Adds the build's steps and times to the run's iteration. */
bool kept_builds_annotate(KeptBuilds *builds, size_t worker, Iteration *iteration, GError **error);
