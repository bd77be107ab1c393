#include "src/engine/builder.h"

#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/signals.h"
#include "src/lab/build_contents.h"
#include "src/lab/build_outputs.h"
#include "src/lab/build_recipe.h"
#include "src/space/products.h"

enum { CLAIM_POLL_US = 20000 };

void build_result_clear(BuildResult *result)
{
    g_clear_pointer(&result->kept, kept_build_unref);
    g_clear_pointer(&result->made, iteration_free);
    if (result->artifacts)
        remove_tree(result->artifacts, NULL);
    g_clear_pointer(&result->artifacts, g_free);
    g_clear_error(&result->error);
    result->bound = NULL;
}

bool build_fills(const KeptBuild *kept, BuildOrder order)
{
    return !order.anew && (kept->facts.is_clean || !order.clean);
}

KeptBuild *build_shop_find(const BuildShop *shop, BuildOrder order)
{
    if (shop->lends_site && !build_cache_site(shop->cache))
        return NULL;
    g_autoptr(KeptBuild) kept = build_cache_open(shop->cache, order.id);
    return kept && build_fills(kept, order) ? g_steal_pointer(&kept) : NULL;
}

static bool is_called_off(const Builder *builder)
{
    return builder->worker->is_called_off || signals_caught();
}

static bool await_claim(Builder *builder, GError **error)
{
    const char *id = builder->order.id;
    for (unsigned tries = 0; !builder->claim && !*error && !is_called_off(builder); tries++) {
        if (tries == 2)
            console_say(CONSOLE_PROGRESS, "waiting for another build of %s", point_label(id).text);
        if (tries)
            g_usleep(CLAIM_POLL_US);
        builder->claim = build_cache_claim(builder->shop->cache, id, error);
    }
    return builder->claim;
}

static char *enter(Builder *builder, bool clean, GError **error)
{
    Space *space = builder->shop->space;
    SearchRun run = { builder->worker->index, .point = builder->order.point, .clean_build = clean,
                      .clean = clean, .times.arrival = clean ? ARRIVAL_FRESH : ARRIVAL_MOVED };
    Stand stand;
    if (!space->enter(space, &run, builder->order.id, &stand, error))
        return NULL;
    builder->home = stand.top;
    builder->is_clean = clean;
    return stand.dir;
}

static bool is_unbuilt(const char *top)
{
    g_auto(GStrv) paths = products_untracked(top, NULL);
    return paths && !*paths;
}

/* Returns what has become of `dir`. */
static char *move_to_site(Builder *builder, const char *dir, GError **error)
{
    g_autofree char *site = build_site_of(builder->home);
    builder->top = g_intern_string(site);
    build_cache_set_site(builder->shop->cache, builder->top);
    site_watch_has_visit(builder->shop->sites);
    return build_site_occupy(builder->home, error)
               ? g_strconcat(site, dir + strlen(builder->home), NULL)
               : NULL;
}

static bool leave_site(const Builder *builder, GError **error)
{
    return !builder->home || build_site_vacate(builder->home, error);
}

/* The outputs of the last commit go, so that they cannot pass for this one's. */
static char *ready_tree(Builder *builder, GError **error)
{
    if (!leave_site(builder, error)) /* it starts again if its Slurm job is lost */
        return NULL;
    g_autofree char *entered = enter(builder, builder->order.clean, error);
    /* The first build in a new tree may as well count as clean. */
    if (entered && !builder->is_clean && !builder->has_built && is_unbuilt(builder->home)) {
        g_free(entered);
        entered = enter(builder, true, error);
    }
    builder->has_built = true;
    g_autofree char *dir = entered ? move_to_site(builder, entered, error) : NULL;
    OutputTree tree = { builder->top, dir, builder->shop->patterns };
    return dir && build_note_start(builder->top, error) && build_outputs_remove(&tree, error)
               ? g_steal_pointer(&dir)
               : NULL;
}

static char *place(void *self, const Worker *worker, const Trial *trial G_GNUC_UNUSED,
                   GError **error)
{
    Builder *builder = self;
    if (!await_claim(builder, error))
        return NULL;
    builder->result.kept = build_shop_find(builder->shop, builder->order);
    if (builder->result.kept)
        return g_strdup(worker->session->location->dir);
    char *dir = is_called_off(builder) ? NULL : ready_tree(builder, error);
    if (dir && builder->shop->lends_site) /* the cache may only now have learnt the site */
        builder->result.kept = build_shop_find(builder->shop, builder->order);
    return dir;
}

static bool has_worked(const Builder *builder, const Iteration *iteration)
{
    size_t passed = 0;
    for (size_t i = 0; i < iteration->steps->len; i++)
        passed += ((const StepResult *)iteration->steps->pdata[i])->outcome == OUTCOME_PASSED;
    return passed == builder->shop->steps->len;
}

static bool was_retried(const Iteration *iteration)
{
    for (size_t i = 0; i < iteration->steps->len; i++)
        if (((const StepResult *)iteration->steps->pdata[i])->attempts->len > 1)
            return true;
    return false;
}

static bool store(Builder *builder, const GPtrArray *paths, const Iteration *iteration,
                  GError **error)
{
    const BuildShop *shop = builder->shop;
    BuildResult *result = &builder->result;
    BuildContents contents;
    if (!build_contents_read(builder->top, paths, !session_tests_elsewhere(shop->session),
                             &contents, error))
        return false;
    result->bound = shop->lends_site ? NULL : contents.bound;
    if (result->bound)
        return true;
    bool has_secret =
        contents.has_secret || shop->takes_secret || (contents.is_opaque && shop->offers_secret);
    /* If a script has been edited meanwhile, this is not what the recipe's name promises. And a
     * later search must see for itself that a step needs its trials. */
    g_autofree char *files = build_recipe_files(shop->steps, shop->session->location);
    bool is_private = has_secret || !g_str_equal(files, shop->files) || was_retried(iteration);
    BuildFacts facts = { .build_ms = (uint64_t)(iteration->seconds * 1000),
                         .is_tied = contents.is_altered && contents.is_opaque,
                         .is_bound = contents.is_bound_here,
                         .is_altered = contents.is_altered,
                         .is_opaque = contents.is_opaque,
                         .has_secret = has_secret,
                         .is_clean = builder->is_clean };
    result->kept =
        build_claim_fulfil(builder->claim, builder->top, paths, facts, is_private, error);
    return result->kept;
}

static bool keep(Builder *builder, const char *dir, const Iteration *iteration, GError **error)
{
    OutputTree tree = { builder->top, dir, builder->shop->patterns };
    g_autoptr(GPtrArray) paths = build_outputs_list(&tree, error);
    build_note_success(builder->top);
    bool is_stored = paths && store(builder, paths, iteration, error);
    build_outputs_remove(&tree, NULL); /* the cache has them */
    return is_stored;
}

static StepsPart part(void *self G_GNUC_UNUSED, const Worker *worker G_GNUC_UNUSED)
{
    return STEPS_KEPT;
}

static RunEnd perform(void *self, const Site *site, Iteration *iteration, GError **error)
{
    Builder *builder = self;
    if (builder->result.kept)
        return RUN_FINISHED;
    console_say(CONSOLE_ECHO, "%sbuilding %s", builder->worker->label,
                point_label(builder->order.id).text);
    worker_forget_setup(builder->worker);
    RunEnd end = worker_run_steps(builder->worker, site);
    if (end != RUN_FINISHED || !has_worked(builder, iteration))
        return end;
    bool is_fresh = cached_settings_check(builder->shop->settings, builder->top, iteration, error);
    return is_fresh && keep(builder, site->dir, iteration, error) ? end : RUN_FAILED;
}

Builder *builder_new(const BuildShop *shop, unsigned number, unsigned index, GAsyncQueue *finished)
{
    Builder *builder = g_new(Builder, 1);
    *builder = (Builder){ .shop = shop,
                          .driver = { builder, .place = place, .setup_once = true,
                                      .perform = perform, .part = part },
                          .origin = iteration_new_origin() };
    builder->worker = worker_new_builder(shop->session, &builder->driver, number, index, finished);
    return builder;
}

void builder_free(Builder *builder)
{
    worker_free(builder->worker);
    g_free(builder);
}

void builder_start(Builder *builder, BuildOrder order)
{
    builder->order = order;
    builder->began = g_get_monotonic_time();
    char **env = space_env(builder->shop->space, builder->worker->index, order.id);
    worker_start(builder->worker, (Trial){ order.id, .env = env }, ++builder->n_builds,
                 builder->origin);
}

BuildResult builder_take(Builder *builder)
{
    BuildResult result = builder->result;
    builder->result = (BuildResult){ 0 };
    result.artifacts = worker_artifact_dir(builder->worker);
    result.made = worker_take(builder->worker, &result.error);
    if (!leave_site(builder, result.error ? NULL : &result.error))
        g_clear_pointer(&result.kept, kept_build_unref);
    if (result.made && !result.made->steps->len)
        g_clear_pointer(&result.made, iteration_free);
    g_clear_pointer(&builder->claim, build_claim_free);
    return result;
}
