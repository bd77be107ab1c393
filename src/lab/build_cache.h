/* The kept builds in a store. Each is one file that appears whole, by a rename, and never changes.
 * So one that is open stays readable, whoever evicts or replaces it. Safe from any thread. */
#pragma once
#include "src/base/files.h"
#include "src/lab/build_archive.h"

typedef struct {
    const char *store;
    const char *recipe; /* a digest of all that a build depends on, but for its point */
    uint64_t limit;     /* in bytes, for the builds of all recipes together */
    uint64_t owner;     /* tells this command from others; not 0 */
} BuildCache;

typedef struct {
    BuildFacts facts;
    const char *id; /* interned */
    char *name, *path;
    Fd fd;
} KeptBuild;

/* NULL unless the point has a build that this command may use. */
KeptBuild *build_cache_open(const BuildCache *cache, const char *id);
KeptBuild *kept_build_ref(KeptBuild *build);
void kept_build_unref(KeptBuild *build);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KeptBuild, kept_build_unref)

/* The set of the ids that seem to have a build. */
GHashTable *build_cache_ids(const BuildCache *cache);

/* As build_archive_unpack(). It counts as a use, and a damaged build is deleted. */
UnpackEnd kept_build_unpack(const KeptBuild *build, const char *top, GError **error);

/* The sole right to build a point, which ends with the process at the latest. NULL with no error
 * while someone else has it. */
typedef struct BuildClaim BuildClaim;
BuildClaim *build_cache_claim(const BuildCache *cache, const char *id, GError **error);
void build_claim_free(BuildClaim *claim);

/* Keeps the paths below `top` as the point's build, in place of any other. Then evicts the least
 * recently used of the rest, down to the limit. */
KeptBuild *build_claim_fulfil(BuildClaim *claim, const char *top, const GPtrArray *paths,
                              BuildFacts facts, GError **error);

typedef struct {
    char *path;
    char *id;
    uint64_t bytes;  /* on the disk */
    int64_t used_us; /* since the epoch */
} StoredBuild;

/* Of StoredBuild, whatever their recipe, the last used first. */
GArray *build_cache_list(const char *store);

/* Deletes what killed commands left half written. */
void build_cache_sweep(const char *store);
