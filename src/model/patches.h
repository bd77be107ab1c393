/* What a search changes in every commit before it is built: --cherry-pick, --take and --apply. */
#pragma once
#include "src/base/json.h"
#include "src/model/iteration.h"

/* In the order in which they act. */
typedef enum { PATCH_PICK, PATCH_TAKE, PATCH_FILE, PATCH_KINDS } PatchKind;

/* The name of each kind's flag. */
extern const char *const patch_flags_by_kind[PATCH_KINDS];

/* The texts are interned, and NULL where they have no meaning. */
typedef struct {
    PatchKind kind;
    const char *name;    /* as typed */
    const char *commit;  /* that is picked, or taken from */
    const char *subject; /* of the one that is picked */
    const char *path;    /* that is taken, from the top; or the absolute one of a withheld file */
    const char *digest;  /* equal for patches that do the same */
    GBytes *text;        /* of a file; NULL if it is withheld and has not been read again */
    bool is_withheld;    /* it seems to hold a secret, so reports lack its text */
} Patch;

/* Of Patch. */
typedef GArray Patches;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Patches, g_array_unref)

Patches *patches_new(void);

static inline Patch *patch_at(const Patches *patches, size_t index)
{
    return &g_array_index(patches, Patch, index);
}

/* One digest for all of them, interned; "" if there are none. */
const char *patches_variant(const Patches *patches);

/* Sets "patches" and "variant" in a report's settings, unless there are none. */
void patches_store(const Patches *patches, json_t *settings);
Patches *patches_from_settings(const json_t *settings, GError **error);

/* All but its text. */
json_t *patch_to_json(const Patch *patch);

/* What became of one patch at one commit. */
typedef enum {
    FATE_APPLIED,
    FATE_OVERLAPS, /* it is applied, to a file that the commit itself changes */
    FATE_INCLUDED, /* the commit has it already */
    FATE_COUNT,
} PatchFate;

extern const char *const patch_fate_names[FATE_COUNT];

/* What became of them all at one commit. The texts are interned. */
typedef struct {
    const char *id;       /* of the commit with the patches, which may be itself; or NULL, and: */
    const char *obstacle; /* which patch does not apply, and why */
    PatchFate fates[];    /* by patch, if there is an `id` */
} Patched;

/* The "patched" record of a report. */
json_t *patched_to_record(const Patched *patched, size_t n_patches, const char *commit);

/* The domain of an error whose message is such an obstacle. */
#define UNPATCHABLE_ERROR g_quark_from_static_string("bisector-unpatchable")

/* Makes an iteration with no steps say that its commit is untestable, since a patch does not
 * apply. */
void iteration_set_unpatchable(Iteration *iteration, const char *obstacle);
bool iteration_is_unpatchable(const Iteration *iteration);
