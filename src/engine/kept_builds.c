#include "src/engine/kept_builds.h"

#include "reports/file/iteration_codec.h"
#include "src/base/clock.h"
#include "src/base/console.h"
#include "src/base/error.h"
#include "src/engine/session_secrets.h"
#include "src/lab/build_outputs.h"
#include "src/lab/build_recipe.h"
#include "steps/outputs.h"

#include <inttypes.h>

enum { BUILDER_LIMIT = 1024 };

/* Runs on doubtful outputs, none of them good, after which moving them may be to blame: at one
 * point that is being judged on a clean build, and at all points together. */
enum { DOUBT_AT_POINT = 3, DOUBT_OVERALL = 8 };

static json_t *parse_size(const Node *node, const Node **culprit G_GNUC_UNUSED, GError **error)
{
    static const char UNITS[] = "BKMGT";
    const char *text = node->text ? node->text : "";
    char *end;
    double bytes = g_ascii_strtod(text, &end);
    const char *unit = strchr(UNITS, *end ? g_ascii_toupper(*end++) : 'B');
    for (const char *each = UNITS; unit && each < unit; each++)
        bytes *= 1000;
    if (g_ascii_isdigit(*text) && unit && (!*end || same_key(end, "B")) && bytes < 1e18)
        return json_integer((json_int_t)bytes);
    return fail_null(error, "'%s' is not a size, such as 500M or 20G", text);
}

const Option kept_build_flags[] = {
    { "builders", OPTION_COUNT, "N",
      "with `outputs:`, build N commits ahead (default: 1 if the tests run elsewhere, else 0)",
      .traits = FLAG_KEPT, .topic = TOPIC_BUILDS },
    { "cache-size", OPTION_CUSTOM, "SIZE", "disk space for kept builds", "10G", .traits = FLAG_KEPT,
      .parse = parse_size },
    { "reuse-builds", OPTION_SWITCH,
      .help = "let earlier commands' builds decide too: the toolchain has not changed",
      .traits = FLAG_KEPT },
    { 0 },
};

/* What a worker's run needs, and has got. */
typedef struct {
    BuildOrder order;
    bool is_needed; /* else its tree has the outputs already */
    BuildResult result;
    double waited;       /* in seconds */
    const char *held;    /* the point whose outputs are in its tree; or NULL */
    bool holds_doubtful; /* they were altered, or may hide a path whose use would not show */
    bool confirms;       /* the run is part of a bet */
    bool builds_itself;
    bool has_entered;
} Supply;

struct KeptBuilds {
    BuildShop shop;
    char *recipe;
    BuildCrew *crew;
    Supply *supplies; /* by worker */
    size_t n_workers;
    GHashTable *doubtful_runs; /* from a point's id, or NULL for all, to its Counts */
    bool distrusts;            /* the outputs that workers have been given */
};

static bool keeps_builds(const Session *session)
{
    if (!session->pipeline || json_get_bool(session->options, "in-place") ||
        json_get_bool(session->options, "clean") || json_get_text(session->header, "build"))
        return false;
    g_autoptr(GPtrArray) steps = outputs_steps(session->pipeline, &session->filter);
    return steps->len;
}

/* A build ahead would disturb a test on the same host. */
static size_t builder_count(const Session *session)
{
    if (json_object_get(session->options, "builders"))
        return json_get_int(session->options, "builders");
    return session_tests_elsewhere(session);
}

size_t kept_builds_tree_count(const Session *session)
{
    return keeps_builds(session) ? CLAMP(builder_count(session), 1, BUILDER_LIMIT) : 0;
}

json_t *kept_builds_tree_steps(const Session *session)
{
    if (!keeps_builds(session))
        return json_incref(json_object_get(session->settings, "steps"));
    g_autoptr(GPtrArray) steps = outputs_steps(session->pipeline, &session->filter);
    json_t *options = json_array();
    for (size_t i = 0; i < steps->len; i++)
        json_array_append(options, ((const Step *)steps->pdata[i])->options);
    return options;
}

bool kept_builds_check(const Session *session, GError **error)
{
    if (builder_count(session) > BUILDER_LIMIT)
        return fail(error, "--builders: more than the limit of %d", BUILDER_LIMIT);
    if (!keeps_builds(session)) {
        if (json_get_int(session->options, "builders"))
            console_notice("--builders has no effect: it needs a build step with `outputs:`, and "
                           "neither --clean nor --in-place");
        return true;
    }
    g_autoptr(GPtrArray) steps = outputs_steps(session->pipeline, &session->filter);
    g_autoptr(json_t) targets = session_secrets_targets(session, error);
    return targets && build_recipe_check(session->pipeline, targets, steps, error);
}

static char *recipe_of(const BuildShop *shop, char **env)
{
    const Session *session = shop->session;
    g_autoptr(json_t) more = json_pack(
        "[s s o O? O?]", shop->space->variant, shop->files, json_text(session->location->dir),
        json_object_get(session->options, "worktree-dir"),
        session_uses_slurm(session) ? json_object_get(session->options, "srun") : NULL);
    json_array_append_new(more, json_boolean(session_uses_slurm(session)));
    json_array_append_new(more, build_recipe_compilers());
    return build_recipe_digest(shop->steps, env, more);
}

KeptBuilds *kept_builds_new(const Session *session, Space *space, CachedSettings *settings,
                            size_t n_workers)
{
    if (!keeps_builds(session))
        return NULL;
    GPtrArray *steps = outputs_steps(session->pipeline, &session->filter);
    KeptBuilds *builds = g_new(KeptBuilds, 1);
    *builds = (KeptBuilds){ { session, space, settings, .steps = steps, outputs_patterns(steps),
                              build_recipe_files(steps, session->location) },
                            .supplies = g_new0(Supply, n_workers),
                            n_workers,
                            g_hash_table_new_full(NULL, NULL, NULL, g_free) };
    g_auto(GStrv) env = build_recipe_env(g_get_environ(), session_targets(session));
    builds->recipe = recipe_of(&builds->shop, env);
    builds->shop.takes_secret = build_recipe_takes_secret(steps, env);
    builds->shop.offers_secret = build_recipe_offers_secret(env);
    builds->shop.sites = site_watch_new();
    builds->shop.lends_site =
        n_workers == 1 && !builder_count(session) && !session_tests_elsewhere(session);
    builds->shop.cache = build_cache_new((BuildCacheSettings){
        session->location->store, builds->recipe, json_get_int(session->options, "cache-size"),
        .tests_here = !session_tests_elsewhere(session), .has_one_site = builds->shop.lends_site,
        .trusts_earlier = json_get_bool(session->options, "reuse-builds") });
    builds->crew = build_crew_new(&builds->shop, n_workers, builder_count(session));
    return builds;
}

void kept_builds_free(KeptBuilds *builds)
{
    build_crew_free(builds->crew);
    for (size_t i = 0; i < builds->n_workers; i++)
        build_result_clear(&builds->supplies[i].result);
    g_free(builds->supplies);
    g_hash_table_unref(builds->doubtful_runs);
    site_watch_free(builds->shop.sites);
    build_cache_free(builds->shop.cache);
    g_ptr_array_unref(builds->shop.steps);
    g_strfreev(builds->shop.patterns);
    g_free(builds->shop.files);
    g_free(builds->recipe);
    g_free(builds);
}

BuildCrew *kept_builds_crew(KeptBuilds *builds)
{
    return builds->crew;
}

void kept_builds_expect(KeptBuilds *builds, SearchRun *run, const char *id)
{
    Supply *supply = &builds->supplies[run->worker];
    build_result_clear(&supply->result);
    supply->order = (BuildOrder){ run->point, id, run->clean_build, run->rebuilds };
    supply->builds_itself = build_crew_has_quit(builds->crew);
    supply->is_needed =
        !supply->builds_itself && (run->times.arrival != ARRIVAL_STAYED || supply->held != id);
    supply->waited = 0;
    supply->confirms = run->bet.block;
    if (supply->builds_itself && supply->held) {
        run->clean = run->clean_build = true;
        run->times.arrival = ARRIVAL_FRESH;
        supply->held = NULL;
    }
    if (!supply->is_needed)
        return;
    /* Later steps may build too, on top of what they made at another point. And an earlier command
     * may have made whole builds in this tree. */
    run->clean |= run->clean_build || !supply->has_entered;
    supply->has_entered = true;
    build_crew_ask(builds->crew, run->worker, supply->order);
}

static bool await_build(KeptBuilds *builds, const Worker *worker, GError **error)
{
    Supply *supply = &builds->supplies[worker->index];
    BuildResult *result = &supply->result;
    int64_t start = g_get_monotonic_time();
    *result = build_crew_await(builds->crew, worker, supply->order);
    supply->waited += seconds_since(start);
    g_autofree char *artifacts = worker_artifact_dir(worker);
    if (result->artifacts)
        rename(result->artifacts, artifacts); /* it is gone if the steps left nothing */
    if (!result->error)
        return result->kept || result->made || result->bound;
    g_propagate_error(error, g_steal_pointer(&result->error));
    return false;
}

/* Also sees to it that a test which goes to the build's site finds these outputs, or is noticed. */
static UnpackEnd unpack(const KeptBuilds *builds, Supply *supply, const char *top, GError **error)
{
    const BuildShop *shop = &builds->shop;
    const KeptBuild *kept = supply->result.kept;
    if (shop->lends_site && kept->site == build_cache_site(shop->cache))
        return build_site_lend(kept->site, top, error) ? kept_build_unpack(kept, top, false, error)
                                                       : UNPACK_FAILED;
    bool is_watched = site_watch_add(shop->sites, kept->site);
    supply->holds_doubtful = kept->facts.is_altered || (kept->facts.is_opaque && !is_watched &&
                                                        !session_tests_elsewhere(shop->session));
    return kept_build_unpack(kept, top, true, error);
}

bool kept_builds_supply(KeptBuilds *builds, const Worker *worker, const Stand *stand,
                        double *waited, GError **error)
{
    Supply *supply = &builds->supplies[worker->index];
    BuildResult *result = &supply->result;
    if (!supply->is_needed)
        return true;
    supply->held = NULL;
    double before = supply->waited;
    if (!build_outputs_remove(&(OutputTree){ stand->top, stand->dir, builds->shop.patterns },
                              error))
        return false;
    for (int tries = 0; tries < 2; tries++) {
        if (!result->kept && !await_build(builds, worker, error))
            return false;
        *waited = supply->waited - before;
        supply->builds_itself = result->bound;
        if (!result->kept)
            return true;
        UnpackEnd end = unpack(builds, supply, stand->top, error);
        supply->held = end == UNPACK_DONE ? supply->order.id : NULL;
        if (end != UNPACK_DAMAGED)
            return supply->held;
        console_notice("the kept build of %s is damaged", point_label(supply->order.id).text);
        build_result_clear(result);
    }
    return fail(error, "builds do not come back from %s as they were written",
                builds->shop.session->location->store);
}

StepsPart kept_builds_part(const KeptBuilds *builds, size_t worker)
{
    const Supply *supply = &builds->supplies[worker];
    return supply->builds_itself ? STEPS_ALL : supply->held ? STEPS_NOT_KEPT : STEPS_NONE;
}

/* Moves the steps that ran to the front of the iteration, with their logs. */
static bool add_made_steps(Iteration *iteration, Iteration *made, GError **error)
{
    for (int at = 0; made->steps->len; at++) {
        StepResult *step = g_ptr_array_steal_index(made->steps, 0);
        g_ptr_array_insert(iteration->steps, at, step);
        Log *log;
        for (size_t i = 0; (log = step_log_at(step, i)); i++)
            if (!log_copy(*log, iteration->spool, log, error))
                return false;
    }
    return true;
}

static void add_kept_steps(Iteration *iteration, const GPtrArray *steps)
{
    for (guint i = 0; i < steps->len; i++) {
        const Step *step = steps->pdata[i];
        StepResult *result = step_result_new(step->name, step->cat, step->step_class->name);
        result->outcome = OUTCOME_PASSED;
        result->verdict = step->step_class->success;
        result->reason = g_strdup("kept build");
        g_ptr_array_insert(iteration->steps, (int)i, result);
    }
}

/* The iteration has taken only as long as its worker waited, however long the steps ran. */
static void share_out_wait(Iteration *iteration, size_t n_steps, double waited)
{
    StepResult **steps = (StepResult **)iteration->steps->pdata;
    iteration->start_ms =
        (iteration->start_ms ? iteration->start_ms : epoch_ms()) - (int64_t)(1000 * waited);
    iteration->seconds += waited;
    for (size_t i = n_steps; i-- > 0; waited -= steps[i]->seconds)
        steps[i]->seconds = i ? MIN(steps[i]->seconds, waited) : waited;
}

/* How many runs on doubtful outputs there have been, if none was good; else 0. */
static uint64_t count_in_vain(KeptBuilds *builds, const char *id, bool is_good)
{
    Counts *counts = g_hash_table_lookup(builds->doubtful_runs, id);
    if (!counts)
        g_hash_table_insert(builds->doubtful_runs, (char *)id, counts = g_new0(Counts, 1));
    *counts = counts_add(*counts, (Counts){ .passed = is_good, .failed = !is_good });
    return counts->passed ? 0 : counts->failed;
}

/* Why the run may have ended otherwise in the tree that built its outputs; or NULL. A checksum that
 * we cannot see fails every time, so one good run clears doubtful outputs. */
static const char *find_distrust(KeptBuilds *builds, const Supply *supply,
                                 const Iteration *iteration)
{
    if (site_watch_has_visit(builds->shop.sites))
        return "a test has looked for files in the worktree that built its outputs";
    if (!supply->holds_doubtful)
        return NULL;
    bool is_good = iteration_verdict(iteration, NULL) == VERDICT_GOOD;
    uint64_t here = count_in_vain(builds, supply->order.id, is_good);
    bool is_in_vain = count_in_vain(builds, NULL, is_good) >= DOUBT_OVERALL ||
                      (supply->order.clean && here >= (supply->confirms ? 1 : DOUBT_AT_POINT));
    return is_in_vain ? "the outputs may name the worktree that built them, and moving them might "
                        "be why a commit has failed every time"
                      : NULL;
}

/* The run that ends the trust does not count, and nor do those under way, whatever their result. */
static void check_moving(KeptBuilds *builds, const Supply *supply, Iteration *iteration)
{
    if (!supply->held)
        return;
    const char *why = builds->distrusts ? NULL : find_distrust(builds, supply, iteration);
    if (why && !build_crew_has_quit(builds->crew))
        build_crew_quit(builds->crew, why);
    builds->distrusts |= why != NULL;
    if (builds->distrusts)
        search_void_run(iteration, "its build may not work outside the builder's worktree");
}

bool kept_builds_annotate(KeptBuilds *builds, size_t worker, Iteration *iteration, GError **error)
{
    Supply *supply = &builds->supplies[worker];
    check_moving(builds, supply, iteration);
    build_crew_note_run(builds->crew, worker);
    uint64_t n_made = build_crew_take_count(builds->crew);
    if (n_made)
        json_set_count(iteration->data, "builds", n_made);
    if (!supply->result.kept && !supply->result.made)
        return true;
    g_auto(BuildResult) result = supply->result;
    supply->result = (BuildResult){ 0 };
    size_t n_others = iteration->steps->len;
    if (!result.made)
        add_kept_steps(iteration, builds->shop.steps);
    else if (!add_made_steps(iteration, result.made, error))
        return false;
    share_out_wait(iteration, iteration->steps->len - n_others, supply->waited);

    json_t *kept = json_pack("{sI}", "waited_ms", (json_int_t)(1000 * supply->waited));
    json_object_set_new(iteration->data, "kept", kept);
    if (result.kept) {
        BuildFacts facts = result.kept->facts;
        json_set_count(kept, "build_ms", facts.build_ms);
        json_object_set_new(kept, "clean", json_boolean(facts.is_clean));
        if (!facts.has_secret) /* a CRC gives away part of what it covers */
            json_object_set_new(kept, "digest", json_sprintf("%016" PRIx64, facts.digest));
    }
    return true;
}
