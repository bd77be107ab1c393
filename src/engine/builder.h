/* A builder is a worker that runs only the steps of a kept build, in a worktree of its own, and
 * puts the outputs in the cache. */
#pragma once
#include "src/engine/worker.h"
#include "src/lab/build_cache.h"
#include "src/lab/build_site.h"
#include "src/space/cached_settings.h"
#include "src/space/space.h"

/* What all the builders of a command share. It does not change while they work. */
typedef struct {
    const Session *session;
    Space *space;
    CachedSettings *settings;
    BuildCache *cache;
    GPtrArray *steps;   /* of Step */
    char **patterns;    /* of all their outputs */
    char *files;        /* build_recipe_files(), as it was at the start */
    bool takes_secret;  /* it may then lie in the outputs in a form that cannot be recognised */
    bool offers_secret; /* the same, but only in outputs that are opaque */
    SiteWatch *sites;
    /* One worker tests on this host, and never beside a build. The builder's site then leads to its
     * tree, so that any path in the outputs is right as it stands. */
    bool lends_site;
} BuildShop;

typedef struct {
    size_t point;
    const char *id; /* interned */
    bool clean;     /* from nothing */
    bool anew;      /* even if the cache has it */
} BuildOrder;

/* With none of `kept`, `made` and `bound`, it was called off, or the error is set. */
typedef struct {
    KeptBuild *kept; /* NULL unless it worked */
    Iteration *made; /* the steps that ran; NULL if the cache had it after all */
    char *artifacts; /* the folder of what those left, or NULL */
    GError *error;
    const char *bound; /* interned: why it works only in the builder's tree, and was not kept */
} BuildResult;

void build_result_clear(BuildResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BuildResult, build_result_clear)

bool build_fills(const KeptBuild *kept, BuildOrder order);

/* The cache's build, if it fills the order. */
KeptBuild *build_shop_find(const BuildShop *shop, BuildOrder order);

typedef struct {
    Worker *worker;
    BuildOrder order;
    int64_t began; /* monotonic */

    /* The rest is private. */
    const BuildShop *shop;
    Driver driver;
    const char *origin;
    const char *home, *top; /* of its tree, between builds and during one */
    uint64_t n_builds;
    BuildClaim *claim;
    BuildResult result;
    bool is_clean, has_built;
} Builder;

/* `number` counts from 0. `finished` gets its worker whenever a build is over. */
Builder *builder_new(const BuildShop *shop, unsigned number, unsigned index, GAsyncQueue *finished);
void builder_free(Builder *builder);

void builder_start(Builder *builder, BuildOrder order);
BuildResult builder_take(Builder *builder);
