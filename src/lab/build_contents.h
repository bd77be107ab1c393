/* What a build's outputs hold that bears on keeping them. The worktree that built them moves on to
 * other commits, so a test must not be led back to it. Text and programs that name it are made to
 * name the worker's, which is as long, unless that might break a checksum. */
#pragma once
#include <glib.h>
#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

typedef struct {
    const char *bound;  /* interned: why they work only where they were built; or NULL */
    bool is_bound_here; /* firmware or the like names the tree, which matters if tests run here */
    bool has_secret;
    bool is_altered; /* a worker's copy will name the worker's tree */
    bool is_opaque;  /* some data cannot be read, and may hide a checksum, a path or a secret */
} BuildContents;

/* `paths` are from `top`. Debugging information may name the worktree, and so may links. */
bool build_contents_read(const char *top, const GPtrArray *paths, bool tests_here,
                         BuildContents *contents, GError **error);

/* The bytes of a regular file, the target of a link, and nothing for the rest. A link to an
 * absolute path in the worktree is made relative. */
GBytes *build_contents_of(const char *top, const char *path, mode_t mode, GError **error);

typedef struct {
    char forms[2][PATH_MAX]; /* as given, and with links resolved */
} TreeNames;

TreeNames tree_names(const char *top);

/* How many of an output's first bytes need build_contents_move(); mostly 0. */
size_t build_contents_moving(const char *bytes, size_t size, const TreeNames *tree);

/* False, with errno, if the paths differ in length. */
bool build_contents_move(char *bytes, size_t length, const TreeNames *from, const TreeNames *to);
