/* Runs git itself, for what libgit2 cannot do in every kind of repository. Safe from any thread.
 * The repository is always the one that holds `dir` (NULL: the current directory). */
#pragma once
#include <glib.h>
#include <stdbool.h>

#define GIT_ARGS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Takes an environment and returns it without GIT_DIR and the like. Hooks export those, and they
 * would aim a command meant for a private worktree at the user's own checkout. */
char **command_scrub_environment(char **env);

/* The environment for git in `dir`. GIT_DIR and GIT_WORK_TREE apply to the folder that we started
 * in and to the work tree that they name, and to no other checkout. */
char **command_environment(const char *dir);

/* What `git ARGS... MORE...` prints, or NULL if it fails. `more` and `length` may be NULL. */
char *command_output(const char *dir, const char *const *args, const char *const *more,
                     size_t *length, GError **error);

/* Its output without the last line feed. */
char *command_line(const char *dir, const char *const *args, GError **error);

/* Its output cut at each NUL, for commands run with -z. */
char **command_fields(const char *dir, const char *const *args, GError **error);

bool command_succeeds(const char *dir, const char *const *args, GError **error);
