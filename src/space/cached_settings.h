/* CMake and Meson keep an option's first value in their build folder. If that folder is not ours to
 * delete, a commit that changes the option has no effect, and even a clean build is stale. */
#pragma once
#include "src/model/iteration.h"
#include "src/space/location.h"
#include "steps/pipeline.h"

typedef struct CachedSettings CachedSettings;

/* Borrows the location and the pipeline. The ends are commits; with NULL, it checks nothing. */
CachedSettings *cached_settings_new(const Location *location, const Pipeline *pipeline,
                                    const char *old, const char *new);
void cached_settings_free(CachedSettings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CachedSettings, cached_settings_free)

/* For an iteration that made a new build, in the private worktree `top`, or in place if that is
 * NULL. Fails if it reused such a folder, and a commit between the two ends may change an option.
 * It then fails for every later build. Any thread may call it. */
bool cached_settings_check(CachedSettings *settings, const char *top, const Iteration *iteration,
                           GError **error);
