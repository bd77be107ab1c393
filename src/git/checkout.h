/* A checkout that moves from commit to commit and keeps what was built in it: a private worktree,
 * or the user's own. Each belongs to one thread at a time, and no two processes share one. */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef struct Checkout Checkout;

/* Takes the first free worktree in `home`, a folder for worktrees of the repository that holds
 * `dir`. One that an earlier process left under the same `name` is mended and used again. Its
 * number goes before any dot in the name, and then has a fixed width. */
Checkout *checkout_open_private(const char *dir, const char *home, const char *name,
                                GError **error);

/* Takes an empty folder that only we can enter, in place of any that a kill left at `path`. It has
 * no commits to move to. */
Checkout *checkout_open_folder(const char *path, GError **error);

/* For a private one, before it first moves: not even a kill makes it a leftover. */
void checkout_keep_always(Checkout *checkout);

/* Removes the worktrees and folders in `home` that killed processes were using, but for those whose
 * name begins with `spared`, which may be NULL. Those that were closed with `keep` stay. */
void checkout_reclaim(const char *dir, const char *home, const char *spared);

/* Borrows the checkout that holds `dir`. Refuses one with changes to tracked files. */
Checkout *checkout_open_in_place(const char *dir, GError **error);

/* The absolute path of its top folder. */
const char *checkout_top(const Checkout *checkout);

/* Makes every tracked file and submodule what it is at that commit, given by its full id. */
bool checkout_move(Checkout *checkout, const char *commit, GError **error);

/* For a private one: submodules_commit_moves(). */
char **checkout_commit_moves(const Checkout *checkout, const char *path, char **targets,
                             GError **error);

/* Frees it. The user's checkout goes back to where it was, even after a killed process. A private
 * one is removed unless `keep`. */
bool checkout_close(Checkout *checkout, bool keep, GError **error);
