/* The kept builds in a store. Each is one file that appears whole, by a rename, and never changes.
 * So one that is open stays readable, whoever evicts or replaces it. Safe from any thread. */
#pragma once
#include "src/base/files.h"
#include "src/lab/build_archive.h"

typedef struct {
    const char *store;
    const char *recipe;  /* a digest of all that a build depends on, but for its point */
    uint64_t limit;      /* in bytes, for the builds of all recipes together */
    bool tests_here;     /* so that a build that `is_bound` is of no use */
    bool has_one_site;   /* a build that may name its site will do only if that is ours */
    bool trusts_earlier; /* the user says that the toolchain has not changed */
} BuildCacheSettings;

/* One command's view of the store, and its private builds. Borrows the texts. */
typedef struct BuildCache BuildCache;
BuildCache *build_cache_new(BuildCacheSettings settings);
void build_cache_free(BuildCache *cache);

typedef struct {
    BuildFacts facts;
    const char *id; /* interned */
    char *name, *path;
    Fd fd;
    const char *site; /* interned: where it was built */
} KeptBuild;

/* Every answer rests on the ends of its range, so no build of theirs from before the command is
 * used at all. The ids are interned. Call it while no other thread uses the cache. */
void build_cache_set_ends(BuildCache *cache, const char *old, const char *new);

/* For `has_one_site`; it is interned. While that is lacking, builds of any site are opened. They
 * are likely to be ours, so a search may plan with them, but none may be used. */
void build_cache_set_site(BuildCache *cache, const char *site);
const char *build_cache_site(const BuildCache *cache);

/* NULL unless the point has a build that this command may use. No recipe can see all of a
 * toolchain, so one that was made before the command began does not count as clean. Neither this
 * nor the rule for the ends holds with `trusts_earlier`. */
KeptBuild *build_cache_open(BuildCache *cache, const char *id);
KeptBuild *kept_build_ref(KeptBuild *build);
void kept_build_unref(KeptBuild *build);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KeptBuild, kept_build_unref)

/* The set of the ids that seem to have a build. */
GHashTable *build_cache_ids(BuildCache *cache);

/* As build_archive_unpack(). It counts as a use, and a damaged build is deleted. */
UnpackEnd kept_build_unpack(const KeptBuild *build, const char *top, bool moves, GError **error);

/* The sole right to build a point, which ends with the process at the latest. NULL with no error
 * while someone else has it. */
typedef struct BuildClaim BuildClaim;
BuildClaim *build_cache_claim(BuildCache *cache, const char *id, GError **error);
void build_claim_free(BuildClaim *claim);

/* Keeps the paths below `top` as the point's build, in place of any other. Then evicts the least
 * recently used of the rest, down to the limit. It fills in the digest and the time. A private
 * build has no name on the disk: it serves this command alone, and ends with it. */
KeptBuild *build_claim_fulfil(BuildClaim *claim, const char *top, const GPtrArray *paths,
                              BuildFacts facts, bool is_private, GError **error);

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
