/* Where the user stands: the current folder, and the git checkout around it if there is one. */
#pragma once
#include "src/model/edits.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Read once, at start-up. Paths are absolute, except the store's outside a repository. */
typedef struct {
    char *dir;    /* where steps run */
    char *top;    /* of the checkout; NULL outside one */
    char *subdir; /* `dir` from the top, "" at the top; NULL without a checkout or a commit */
    char *commit; /* HEAD; NULL if there is none */
    char *store;  /* where reports go when no name is given */
} Location;

Location *location_here(void);
void location_free(Location *location);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Location, location_free)

/* Takes over the subfolder (NULL: none) in which a run began, perhaps in another checkout. */
void location_set_subdir(Location *location, const char *subdir);

/* The top of the worktree that holds `dir`. NULL if that is the user's own, or there is none. */
char *location_other_top(const Location *location, const char *dir);

/* Removes the worktrees and copies that killed commands left in the store, and in `worktree_dir`
 * unless that is NULL. */
void location_reclaim(const Location *location, const char *worktree_dir);

/* Whether tracked files differ from HEAD at this moment. */
bool location_is_dirty(const Location *location);

/* Fails outside a checkout, and during a merge or the like, which a reset would end. */
bool location_check_cleanable(const Location *location, GError **error);

/* Undoes changes and deletes untracked files in the whole checkout, except the absolute paths in
 * `spared`. It saves them first: see rescue_all(). */
bool location_clean(const Location *location, const char *const *spared, bool after_build,
                    GError **error);

/* Takes an environment and returns it for a step that runs in `dir` in another checkout, with
 * nothing left that would aim git at the user's own. */
char **location_env_elsewhere(char **env, const char *dir);

/* The checkout as the user changes it during a run. Starts as zeros. */
typedef struct {
    const char *commit; /* interned; NULL if there is none */
    bool dirty;
    size_t disturbances;     /* how many refreshes found it edited, or at another commit */
    struct EditWatch *watch; /* private */
} Head;

/* Cheap enough to call before and after each iteration. */
void location_refresh_head(const Location *location, Head *head);

/* In place of that, for runs that must all see the same files: accept them as they are, and then
 * judge each run. EDIT_FOUND means that an edit has come to stay. */
void location_accept_head(const Location *location, Head *head);
EditFinding head_judge_run(Head *head);

void head_clear(Head *head);

/* The store alone, for a command that needs nothing else. */
char *current_store(void);

/* Replaces {commit} and {date}; other braces stay. `commit` may be NULL. */
char *expand_placeholders(const char *text, const char *commit, GError **error);
