#include "src/engine/build_crew.h"

#include "src/base/clock.h"
#include "src/base/console.h"
#include "stats/search/builders.h"

enum { AWAIT_TICK_US = 200000 };
enum { HELD_BESIDES_WORKERS = 3 };

typedef struct {
    Builder *builder;
    bool is_speculative; /* the search asked for its build */
    size_t n_waiting;
    /* A visit to its site shows only between builds. So after an opaque build, it rests until one
     * run of that is over. Tests that run elsewhere seldom see this disk, so for them once will do.
     */
    bool rests_no_more;
    size_t rests_for; /* that run's worker; or NO_WORKER */
} CrewMember;

typedef struct {
    enum { DEMAND_NONE, DEMAND_OPEN, DEMAND_MET } state;
    BuildOrder order;
    uint64_t turn;
    CrewMember *maker; /* NULL until one has taken it up */
    BuildResult result;
} BuildDemand;

/* The steps of a build that no worker waited for. They go to the first that takes it. */
typedef struct {
    BuildFacts facts;
    BuildResult result; /* without `kept` */
} UnseenBuild;

static void unseen_build_free(void *build)
{
    build_result_clear(&((UnseenBuild *)build)->result);
    g_free(build);
}

struct BuildCrew {
    BuildShop *shop;
    SearchState *state;
    size_t n_workers, n_builders, n_members;
    CrewMember *members;
    GAsyncQueue *finished;
    double seconds[2];   /* of the latest incremental and the latest clean build; or 0 */
    uint64_t n_made;     /* since it was last taken */
    uint64_t runs_seen;  /* when the search was last asked what to build */
    bool has_news;       /* of builds, since then */
    GHashTable *evicted; /* the set of ids whose build the search has been told is gone */
    bool has_told_of_secret;

    GMutex lock;       /* for what follows */
    const char *bound; /* why it has quit; or NULL */
    GCond met;
    BuildDemand *demands; /* by worker */
    uint64_t last_turn;
    /* Of KeptBuild: those last handed out, the latest first. They stay open, and so outlast their
     * eviction, since a confirmation cannot start until it has both of its builds. */
    GPtrArray *held;
    GHashTable *unseen; /* from an id to the UnseenBuild made ahead for it */
};

BuildCrew *build_crew_new(BuildShop *shop, size_t n_workers, size_t n_builders)
{
    BuildCrew *crew = g_new(BuildCrew, 1);
    *crew = (BuildCrew){ shop,
                         .n_workers = n_workers,
                         .n_builders = n_builders,
                         .n_members = MAX(n_builders, 1),
                         .members = g_new0(CrewMember, MAX(n_builders, 1)),
                         .evicted = g_hash_table_new(NULL, NULL),
                         .unseen = g_hash_table_new_full(NULL, NULL, NULL, unseen_build_free),
                         .demands = g_new0(BuildDemand, n_workers),
                         .held = g_ptr_array_new_with_free_func((GDestroyNotify)kept_build_unref) };
    g_mutex_init(&crew->lock);
    g_cond_init(&crew->met);
    return crew;
}

void build_crew_free(BuildCrew *crew)
{
    g_mutex_clear(&crew->lock);
    g_cond_clear(&crew->met);
    g_hash_table_unref(crew->evicted);
    g_ptr_array_unref(crew->held);
    g_hash_table_unref(crew->unseen);
    g_free(crew->members);
    g_free(crew->demands);
    g_free(crew);
}

static void note_kept(BuildCrew *crew, size_t point, const KeptBuild *kept)
{
    search_note_evicted(crew->state->search, point);
    search_note_kept(crew->state->search, point, kept->facts.is_clean);
    crew->seconds[kept->facts.is_clean != 0] = (double)kept->facts.build_ms / 1000;
}

/* The number held if none is of that id. The lock must be taken. */
static guint held_index(const BuildCrew *crew, const char *id)
{
    guint i = 0;
    while (i < crew->held->len && ((KeptBuild *)crew->held->pdata[i])->id != id)
        i++;
    return i;
}

/* The search is told only once. If the cache is too small for it, building it ahead again is no
 * use. */
static void note_absent(BuildCrew *crew, size_t point)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&crew->lock);
    const char *id = g_intern_string(crew->state->map->points[point].id);
    if (held_index(crew, id) == crew->held->len && g_hash_table_add(crew->evicted, (char *)id))
        search_note_evicted(crew->state->search, point);
}

/* Other commands add and evict builds too. */
static void survey_cache(BuildCrew *crew)
{
    Search *search = crew->state->search;
    const Map *map = crew->state->map;
    g_autoptr(GHashTable) ids = build_cache_ids(crew->shop->cache);
    g_autoptr(GArray) known = search_shared_points(search, false);
    for (size_t i = 0; i < known->len; i++) {
        size_t point = g_array_index(known, size_t, i);
        if (!g_hash_table_remove(ids, map->points[point].id))
            note_absent(crew, point);
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, ids);
    for (void *id; g_hash_table_iter_next(&each, &id, NULL);) {
        size_t point = map_find(map, id);
        g_autoptr(KeptBuild) kept =
            point == NO_POINT ? NULL : build_cache_open(crew->shop->cache, id);
        if (kept)
            note_kept(crew, point, kept);
    }
}

void build_crew_join(BuildCrew *crew, SearchState *state)
{
    const Map *map = state->map;
    build_cache_set_ends(crew->shop->cache, g_intern_string(map->points[map->graph.old_end].id),
                         g_intern_string(map->points[map->graph.new_end].id));
    crew->state = state;
    crew->has_news = true;
    search_share_builds(state->search, crew->n_builders);
    survey_cache(crew);
}

bool build_crew_has_quit(const BuildCrew *crew)
{
    return crew->bound;
}

/* The lock is held for all that takes a demand, from here on. */
static void let_go(BuildCrew *crew, const char *id)
{
    if (held_index(crew, id) < crew->held->len)
        g_ptr_array_remove_index(crew->held, held_index(crew, id));
}

static void add_unseen_steps(BuildCrew *crew, BuildResult *result)
{
    UnseenBuild *unseen = g_hash_table_lookup(crew->unseen, result->kept->id);
    if (unseen && !result->made &&
        memcmp(&unseen->facts, &result->kept->facts, sizeof unseen->facts) == 0) {
        result->made = g_steal_pointer(&unseen->result.made);
        g_free(result->artifacts);
        result->artifacts = g_steal_pointer(&unseen->result.artifacts);
    }
    g_hash_table_remove(crew->unseen, result->kept->id);
}

static void meet(BuildCrew *crew, BuildDemand *demand, BuildResult result)
{
    demand->state = DEMAND_MET;
    demand->result = result;
    g_cond_broadcast(&crew->met);
    if (!result.kept)
        return;
    add_unseen_steps(crew, &demand->result);
    let_go(crew, result.kept->id);
    g_ptr_array_insert(crew->held, 0, kept_build_ref(result.kept));
    if (crew->held->len > crew->n_workers + HELD_BESIDES_WORKERS)
        g_ptr_array_set_size(crew->held, (int)crew->held->len - 1);
}

static void open_demand(BuildCrew *crew, size_t worker, BuildOrder order)
{
    BuildDemand *demand = &crew->demands[worker];
    build_result_clear(&demand->result);
    *demand = (BuildDemand){ DEMAND_OPEN, order, .turn = ++crew->last_turn };
    KeptBuild *kept = build_shop_find(crew->shop, order);
    guint held = held_index(crew, order.id);
    if (!kept && held < crew->held->len && build_fills(crew->held->pdata[held], order))
        kept = kept_build_ref(crew->held->pdata[held]);
    if (kept)
        meet(crew, demand, (BuildResult){ .kept = kept });
    else if (crew->bound)
        meet(crew, demand, (BuildResult){ .bound = crew->bound });
}

void build_crew_ask(BuildCrew *crew, size_t worker, BuildOrder order)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&crew->lock);
    open_demand(crew, worker, order);
    if (crew->demands[worker].result.kept)
        note_kept(crew, order.point, crew->demands[worker].result.kept);
}

static void end_rest(BuildCrew *crew, size_t worker)
{
    for (CrewMember *each = crew->members; each < crew->members + crew->n_members; each++)
        if (each->rests_for == worker)
            each->rests_for = NO_WORKER;
}

void build_crew_note_run(BuildCrew *crew, size_t worker)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&crew->lock);
    end_rest(crew, worker);
}

BuildResult build_crew_await(BuildCrew *crew, const Worker *worker, BuildOrder order)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&crew->lock);
    BuildDemand *demand = &crew->demands[worker->index];
    if (demand->state == DEMAND_NONE) {
        end_rest(crew, worker->index);
        let_go(crew, order.id);
        open_demand(crew, worker->index, order);
    }
    while (demand->state == DEMAND_OPEN) {
        worker_note_waiting(worker, true);
        slurm_worker_make_way(worker->slurm); /* the builder may need its node */
        g_cond_wait_until(&crew->met, &crew->lock, g_get_monotonic_time() + AWAIT_TICK_US);
    }
    worker_note_waiting(worker, false);
    BuildResult result = demand->result;
    *demand = (BuildDemand){ .state = DEMAND_NONE };
    return result;
}

uint64_t build_crew_take_count(BuildCrew *crew)
{
    uint64_t count = crew->n_made;
    crew->n_made = 0;
    return count;
}

/* The first open demand after that turn; or NULL. */
static BuildDemand *next_demand(const BuildCrew *crew, uint64_t after)
{
    BuildDemand *first = NULL;
    for (BuildDemand *each = crew->demands; each < crew->demands + crew->n_workers; each++)
        if (each->state == DEMAND_OPEN && each->turn > after &&
            (!first || each->turn < first->turn))
            first = each;
    return first;
}

static bool is_busy(const CrewMember *member)
{
    return member->builder->worker->busy;
}

static bool is_dropping(const CrewMember *member)
{
    return is_busy(member) && member->builder->worker->is_called_off;
}

static void drop(CrewMember *member)
{
    if (is_busy(member) && !is_dropping(member))
        console_say(CONSOLE_ECHO, "%sdropping the build of %s", member->builder->worker->label,
                    point_label(member->builder->order.id).text);
    member->builder->worker->is_called_off = true;
}

static bool is_making(const CrewMember *member, BuildOrder wanted)
{
    BuildOrder own = member->builder->order;
    return is_busy(member) && !is_dropping(member) && own.point == wanted.point &&
           (own.clean || !wanted.clean) && !wanted.anew;
}

/* The one that is making it, else one that is idle, else the one whose build nobody waits for and
 * has come least far; or NULL. */
static CrewMember *member_for(const BuildCrew *crew, BuildOrder order)
{
    CrewMember *idle = NULL, *spare = NULL;
    for (CrewMember *each = crew->members; each < crew->members + crew->n_members; each++) {
        if (is_making(each, order))
            return each;
        if (each->rests_for != NO_WORKER)
            continue;
        if (!is_busy(each))
            idle = idle ? idle : each;
        else if (!each->n_waiting &&
                 (!spare || is_dropping(each) ||
                  (!is_dropping(spare) && each->builder->began > spare->builder->began)))
            spare = each;
    }
    return idle ? idle : spare;
}

static void take_up(BuildDemand *demand, CrewMember *member)
{
    if (!is_busy(member))
        builder_start(member->builder, demand->order);
    demand->maker = member;
    member->n_waiting++;
}

/* Builds under way find their workers first, so that none that is needed is dropped. */
static void serve_demands(BuildCrew *crew, bool is_cut_short)
{
    for (int may_drop = 0; may_drop < 2; may_drop++)
        for (BuildDemand *each = next_demand(crew, 0); each; each = next_demand(crew, each->turn)) {
            if (each->maker)
                continue;
            CrewMember *member = member_for(crew, each->order);
            if (member && (is_making(member, each->order) || (!is_busy(member) && !is_cut_short)))
                take_up(each, member);
            else if (is_cut_short)
                meet(crew, each, (BuildResult){ 0 });
            else if (member && may_drop)
                drop(member);
        }
}

static double share_done(const BuildCrew *crew, const Builder *builder)
{
    double expected = crew->seconds[builder->order.clean];
    expected = expected > 0 ? expected : crew->seconds[!builder->order.clean];
    return expected > 0 ? MIN(seconds_since(builder->began) / expected, 1) : 0;
}

static void build_ahead(BuildCrew *crew)
{
    Search *search = crew->state->search;
    for (size_t i = 0; i < crew->n_builders; i++) {
        CrewMember *member = &crew->members[i];
        SearchBuild build;
        if (member->is_speculative && !member->n_waiting && !is_dropping(member) &&
            !search_build_is_wanted(search, i, share_done(crew, member->builder)))
            drop(member);
        if (is_busy(member) || member->rests_for != NO_WORKER ||
            !search_next_build(search, i, &build))
            continue;
        const char *id = g_intern_string(crew->state->map->points[build.point].id);
        builder_start(member->builder, (BuildOrder){ build.point, id, .clean = build.clean });
        member->is_speculative = true;
    }
}

/* A search that needs a new build for each run can use none that is made ahead. */
static bool is_time_to_plan(const BuildCrew *crew)
{
    const Search *search = crew->state->search;
    return crew->n_builders && (crew->has_news || crew->runs_seen != search->costs.runs) &&
           search_keeps_builds(search) && !slurm_is_queueing() && !search_is_finished(search);
}

static void tend(void *self, LoopPace pace)
{
    BuildCrew *crew = self;
    pace = crew->bound ? PACE_CUT_SHORT : pace;
    g_mutex_lock(&crew->lock);
    serve_demands(crew, pace == PACE_CUT_SHORT);
    if (pace == PACE_FULL && is_time_to_plan(crew)) {
        build_ahead(crew);
        crew->has_news = false;
        crew->runs_seen = crew->state->search->costs.runs;
    }
    g_mutex_unlock(&crew->lock);
    for (CrewMember *each = crew->members; each < crew->members + crew->n_members; each++) {
        SlurmWorker *slurm = each->builder->worker->slurm;
        if (is_busy(each) && pace != PACE_FULL && !each->n_waiting)
            drop(each);
        else if (is_busy(each) && pace == PACE_CUT_SHORT)
            slurm_worker_withdraw(slurm);
        else if (!is_busy(each) && pace != PACE_FULL)
            slurm_worker_rest(slurm, true);
        else if (!is_busy(each))
            slurm_worker_make_way(slurm);
    }
}

/* The first gets all of it. The others share a build that worked, or else wait for another try. */
static void hand_over(BuildCrew *crew, CrewMember *member, BuildResult *result)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&crew->lock);
    g_autoptr(KeptBuild) kept = result->kept ? kept_build_ref(result->kept) : NULL;
    for (BuildDemand *each = next_demand(crew, 0); each; each = next_demand(crew, each->turn)) {
        if (each->maker != member)
            continue;
        each->maker = NULL;
        if (kept && kept->facts.is_opaque && !member->rests_no_more &&
            member->rests_for == NO_WORKER) {
            member->rests_no_more = session_tests_elsewhere(crew->shop->session);
            member->rests_for = each - crew->demands;
        }
        if (result->kept || result->made || result->error) {
            meet(crew, each, *result);
            *result = (BuildResult){ 0 };
        } else if (kept) {
            meet(crew, each, (BuildResult){ .kept = kept_build_ref(kept) });
        }
    }
    member->n_waiting = 0;
    if (!kept || !result->made)
        return;
    UnseenBuild unseen = { kept->facts,
                           { .made = g_steal_pointer(&result->made),
                             .artifacts = g_steal_pointer(&result->artifacts) } };
    g_hash_table_insert(crew->unseen, (char *)kept->id, g_memdup2(&unseen, sizeof unseen));
}

/* A patch or Slurm may have kept it from starting. */
static bool has_built(const Iteration *made)
{
    return made && g_str_equal(((const StepResult *)made->steps->pdata[0])->class_name, "build");
}

void build_crew_quit(BuildCrew *crew, const char *why)
{
    console_notice("builds are not shared, since %s. To share them, name fewer `outputs:`, or keep "
                   "the path out of them, as -ffile-prefix-map and a run path from $ORIGIN do",
                   why);
    search_end_sharing(crew->state->search);
    if (!session_uses_slurm(crew->shop->session))
        search_share_host(crew->state->search);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&crew->lock);
    crew->bound = why;
    for (BuildDemand *each; (each = next_demand(crew, 0));)
        meet(crew, each, (BuildResult){ .bound = why });
    for (size_t i = 0; i < crew->n_members; i++)
        crew->members[i].n_waiting = 0;
}

static void collect(void *self, Worker *worker)
{
    BuildCrew *crew = self;
    size_t number = worker->index - crew->n_workers;
    CrewMember *member = &crew->members[number];
    g_auto(BuildResult) result = builder_take(member->builder);
    if (member->is_speculative)
        search_end_build(crew->state->search, number,
                         result.kept                   ? BUILD_MADE
                         : result.made || result.error ? BUILD_FAILED
                                                       : BUILD_DROPPED);
    member->is_speculative = false;
    if (result.kept)
        note_kept(crew, member->builder->order.point, result.kept);
    if (result.error && !member->n_waiting)
        console_say(CONSOLE_PROGRESS, "%s%s", worker->label, result.error->message);
    bool has_secret = result.kept && result.kept->facts.has_secret;
    if (has_secret && !crew->has_told_of_secret)
        console_notice("the outputs may hold a secret, so they are not kept for later commands. To "
                       "keep them, take secrets out of the environment and the build steps");
    crew->has_told_of_secret |= has_secret;
    if (result.bound && !crew->bound)
        build_crew_quit(crew, result.bound);
    crew->n_made += has_built(result.made);
    crew->has_news = true;
    survey_cache(crew);
    hand_over(crew, member, &result);
}

static void start(void *self, GAsyncQueue *finished)
{
    BuildCrew *crew = self;
    crew->finished = finished;
    for (size_t i = 0; i < crew->n_members; i++)
        crew->members[i] = (CrewMember){ builder_new(crew->shop, i, crew->n_workers + i, finished),
                                         .rests_for = NO_WORKER };
}

static void stop(void *self)
{
    BuildCrew *crew = self;
    for (size_t i = 0; i < crew->n_members; i++)
        drop(&crew->members[i]);
    for (size_t i = 0; i < crew->n_members; i++)
        while (is_busy(&crew->members[i]))
            collect(crew, g_async_queue_pop(crew->finished));
    for (size_t i = 0; i < crew->n_workers; i++) {
        build_result_clear(&crew->demands[i].result);
        crew->demands[i].state = DEMAND_NONE;
    }
    g_hash_table_remove_all(crew->unseen);
    for (size_t i = 0; i < crew->n_members; i++)
        g_clear_pointer(&crew->members[i].builder, builder_free);
}

Helpers build_crew_helpers(BuildCrew *crew)
{
    return (Helpers){ crew, start, tend, collect, stop };
}
