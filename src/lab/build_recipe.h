/* What a kept build depends on, besides its point. */
#pragma once
#include "src/space/location.h"
#include "steps/pipeline.h"

/* Takes an environment and adds the variables that all targets agree on. One build serves them all,
 * so each of the others gets a value that should make a build fail if it relies on it. */
char **build_recipe_env(char **env, const json_t *targets);

/* Fails if the command of one of the steps uses one of those others. */
bool build_recipe_check(const Pipeline *pipeline, const json_t *targets, const GPtrArray *steps,
                        GError **error);

/* Whether a step holds a secret, or names a variable of `env` that does. */
bool build_recipe_takes_secret(const GPtrArray *steps, char **env);

/* Whether any variable holds a secret, which a script may then take unseen. */
bool build_recipe_offers_secret(char **env);

/* A digest of the steps' options, of `env` without what differs from one shell or job to the next,
 * and of `more`. Nothing can be read back from it. */
char *build_recipe_digest(const GPtrArray *steps, char **env, const json_t *more);

/* A digest of what the steps' commands name outside the worktree: files by their absolute paths,
 * and programs in $PATH. */
char *build_recipe_files(const GPtrArray *steps, const Location *location);

/* The size and date of each compiler and linker in $PATH, which a makefile may name unseen. */
json_t *build_recipe_compilers(void);
