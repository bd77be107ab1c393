/* The kept builds in a store. Each is one file that appears whole, by a rename, and never changes.
 * So one that is open stays readable, whoever evicts or replaces it. Safe from any thread. */
#pragma once
#include "src/base/files.h"
#include "src/lab/build_archive.h"

typedef struct {
    const char *store;
    const char *recipe; /* a digest of all that a build depends on, but for its point */
    uint64_t limit;     /* in bytes, for the builds of all recipes together */
    int64_t began_us;   /* of this command, since the epoch; it tells commands apart */
    /* The recipe cannot see all of a toolchain, so two clean builds are alike only if they are of
     * one time. Those of this earlier maker count as clean; with 0, those kept since we began. */
    _Atomic int64_t trusted;
} BuildCache;

typedef struct {
    BuildFacts facts;
    const char *id; /* interned */
    char *name, *path;
    Fd fd;
} KeptBuild;

/* Trusts the earlier command that made clean builds of both points, if there is one. */
void build_cache_trust_maker(BuildCache *cache, const char *one, const char *other);

/* NULL unless the point has a build that this command may use. It is clean only if it counts as
 * such. */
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
 * recently used of the rest, down to the limit. It fills in the digest, the time and the maker. */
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
