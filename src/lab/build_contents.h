/* What a build's outputs hold that bears on keeping them. They are never altered, since a checksum
 * or a signature of them may lie anywhere. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* The worktree that built them moves on to other commits, so a test must not be led back to it.
 * These are the first outputs that name it, borrowed from `paths`; or NULL. */
typedef struct {
    const char *bound;      /* text, a pickle, or the loaded part of a program for a host */
    const char *bound_here; /* also firmware and the like, which matters only if tests run here */
    bool has_secret;
} BuildContents;

/* `paths` are from `top`. Debugging information may name the worktree, and so may links. */
bool build_contents_read(const char *top, const GPtrArray *paths, BuildContents *contents,
                         GError **error);

/* The bytes of a regular file, the target of a link, and nothing for the rest. A link to an
 * absolute path in the worktree is made relative. */
GBytes *build_contents_of(const char *top, const char *path, mode_t mode, GError **error);
