/* Sets of items as a space, on top of the one that provides the folders. A set of hunks is a commit
 * of its own, on no branch. Any other set is a file, which a variable names to the steps. */
#pragma once
#include "src/space/items.h"
#include "src/space/location.h"
#include "src/space/space.h"

/* All of it is borrowed. */
typedef struct {
    const Location *location;
    const Items *items;
    /* The commits of no items and of all, which differ only for hunks. NULL with no checkout. */
    const char *old, *new;
    const char *report;       /* its path */
    const char *built_config; /* where a build may leave the options that it really used */
    size_t n_workers;         /* with the builders */
    size_t n_builders;        /* of kept builds: the last so many */
} MixesSettings;

/* Takes `inner`, unless it fails. It can only enter points, and has no map. */
Space *mixes_open(Space *inner, const MixesSettings *settings, GError **error);

/* Before the point is entered. */
void mixes_add(Space *space, const char *id, const TestSet *set);

/* The commit that is checked out for a point; NULL if there is none. Interned. */
const char *mixes_commit(Space *space, const char *id);

/* After a run whose build worked: what that made of the worker's set, if it has rewritten the file.
 * Else NULL. */
const TestSet *mixes_built(Space *space, size_t worker);
