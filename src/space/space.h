/* What can be searched. A space makes the map of its points, readies a folder in which steps run
 * at one of them, and describes one. Searches know points only through it. */
#pragma once
#include "src/model/edits.h"
#include "src/model/map.h"
#include "src/model/patches.h"
#include "stats/search/run.h"

typedef struct {
    const char *old, *new; /* ids */
    bool first_parent;
    /* Adds the parent of each branch that forked before OLD, after all other points. */
    bool with_forks;
    /* As the flags --path, --weight-path and --weight-message. Each may be NULL. */
    char **paths, **weight_paths, **weight_messages;
    char **goods; /* ids whose histories are unlikely to hold the culprit; may be NULL */
} MapRequest;

/* Where a worker stands. */
typedef struct {
    char *dir;          /* where its steps run; the caller frees it */
    const char *top;    /* a private folder that holds `dir`; NULL if it is the user's own */
    bool repeats_setup; /* the steps that run once a visit must run again, even if it stayed */
} Stand;

typedef struct {
    char *author; /* with the date; NULL if unknown */
    char **paths; /* that it changes; likewise */
} PointDetails;

typedef struct {
    const char *parent, *culprit;
    const char *base;   /* one of those two, which supplies all other files */
    const json_t *move; /* from `list_moves` */
    bool first_parent;
} InnerRequest;

/* Where the submodule of a move is: on the parent, it may have another path. */
static inline const char *inner_path_on(const json_t *move, bool is_parent)
{
    const char *path = json_get_text(move, "path");
    return is_parent ? json_get_text_or(move, "old_path", path) : path;
}

typedef struct Space Space;

/* `enter` runs on the worker's thread, and the others on the main one. */
struct Space {
    /* Points of weight 0 are common to both ends, or ruled out by the request. */
    Map *(*load_map)(Space *space, const MapRequest *request, GError **error);
    /* Readies the run's tree at its point, whose interned id is `id`. Where a patch does not apply,
     * it fails with an UNPATCHABLE_ERROR and leaves the tree as it was. */
    bool (*enter)(Space *space, const SearchRun *run, const char *id, Stand *stand, GError **error);
    /* The caller frees the texts. */
    PointDetails (*describe)(Space *space, const char *id);
    /* Whether the point has a file, named from the folder where steps run. */
    bool (*has_file)(Space *space, const char *id, const char *path);
    /* The id of a new point: `base` without the change that `id` made. On failure, `conflicts` may
     * be set to the paths in the way. The caller frees both. */
    char *(*revert)(Space *space, const char *base, const char *id, char ***conflicts,
                    GError **error);
    /* Frees it, and restores the user's folder. With `keep`, builds stay for a later command. An
     * error that is already set is added to. */
    bool (*close)(Space *space, bool keep, GError **error);

    /* After a run, on the worker's thread: whether the user may have changed its files. From
     * EDIT_FOUND on, the next `enter` undoes that. */
    EditFinding (*find_edits)(Space *space);
    /* After a run whose build worked: what it shows about building one point twice. Its build
     * was over by `built_ms`, since the epoch. */
    Rebuild (*note_build)(Space *space, const SearchRun *run, int64_t built_ms);

    /* What the patches make of a point. The space keeps it. Safe from any thread. */
    const Patched *(*patch)(Space *space, const char *id, GError **error);

    char **argv; /* what test steps must run in place of their command; or NULL */
    /* A digest of what the space changes in every point before it is built; "" for nothing. Builds
     * and runs of one point are alike only if it is the same. */
    const char *variant;

    /* These two may be NULL. The first gives the "path", "old" and "new" commit of each submodule
     * that `id` moves, with an "old_path" if it renames it, and tells whether it changes more than
     * one path. With `around`, the path of a submodule, it looks at the change inside that one. */
    json_t *(*list_moves)(Space *space, const char *parent, const char *id, const char *around,
                          bool *changes_more, GError **error);
    /* New points, which are the base with the submodule at each commit of the move. It appends the
     * ids of those commits to `own_ids`. The same request gives the same points. */
    Map *(*load_inner)(Space *space, const InnerRequest *request, json_t *own_ids, GError **error);

    /* Up to `count` ids along the first parents of a point, the nearest first. The caller frees
     * them. NULL if the space has no such line. */
    char **(*list_before)(Space *space, const char *id, size_t count);
    /* In the change that a point makes; 0 if that is unknown. May be NULL. */
    size_t (*count_hunks)(Space *space, const char *id);

    /* May be NULL. See space_env(). */
    char **(*env)(Space *space, size_t worker, const char *id);

    Space *inner; /* only for a space on top of another, which provides the folders */
};

/* The variables that the point gives to the steps of that worker or builder; or NULL. Ask before
 * entering it. */
static inline char **space_env(Space *space, size_t worker, const char *id)
{
    return space->env ? space->env(space, worker, id) : NULL;
}
