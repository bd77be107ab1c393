#include "stats/search/search.h"

#include "stats/search/builders.h"

#include <math.h>

static const double GUESSED_SWITCH_COST = 10;

/* An accident, such as a race in `make`, can spoil several builds in the same way. If it spoils 30%
 * of them, it spoils three more in a row less than 3% of the time. */
enum { LIKE_BUILDS = 4, QUICK_LIKE_BUILDS = 5, QUICK_SECONDS = 60 };

/* A clean build that is less likely than this to be wanted again does not get a tree to itself. */
static const double WORTH_A_TREE = 0.1;

typedef struct {
    size_t point;
    bool is_clean; /* it was built from nothing at this point */
    uint64_t used; /* the number of the worker's run that last used it */
} Tree;

struct SearchWorker {
    Tree trees[SEARCH_TREES];
    size_t n_trees;
    uint64_t runs;
    SearchRun last;  /* as it was handed out */
    size_t distance; /* in points, from the build that that run built on */
    bool is_busy;
    bool retries; /* its next run is that one again */
};

Search *search_new(const Graph *graph, const SearchOptions *options)
{
    Search *search = g_new(Search, 1);
    *search = (Search){ graph,
                        *options,
                        .policy = policy_new(graph, options->n_workers),
                        .reproduced = g_hash_table_new(NULL, NULL),
                        .quota = quota_new(options->n_workers),
                        .last_point = NO_POINT,
                        .workers = g_new(SearchWorker, options->n_workers) };
    if (!options->n_at_once)
        search->options.n_at_once = options->n_workers;
    if (!options->n_trees)
        search->options.n_trees = SEARCH_TREES;
    search->shared = g_new0(uint8_t, graph->n_points);
    if (options->shares_builds)
        search_share_builds(search, options->n_builders);
    for (size_t i = 0; i < options->n_workers; i++)
        search->workers[i] = (SearchWorker){ .last.point = NO_POINT };
    return search;
}

void search_free(Search *search)
{
    if (search->strategy.free)
        search->strategy.free(search->strategy.self);
    policy_free(search->policy);
    quota_free(search->quota);
    g_hash_table_unref(search->reproduced);
    g_free(search->shared);
    g_free(search->builders);
    g_free(search->workers);
    g_free(search);
}

void search_add_point(Search *search)
{
    search->shared = g_renew(uint8_t, search->shared, search->graph->n_points);
    search->shared[search->graph->n_points - 1] = SHARED_NONE;
    policy_grow(search->policy);
}

uint64_t search_runs(const Search *search)
{
    uint64_t runs = 0;
    for (Reading reading = 0; reading < READING_LAB_FAULT; reading++)
        runs += search->readings[reading];
    return runs;
}

bool search_is_out_of_budget(const Search *search)
{
    return search->options.max_runs &&
           search_runs(search) + search->n_busy >= search->options.max_runs;
}

bool search_is_finished(const Search *search)
{
    return search->strategy.is_finished(search->strategy.self);
}

double search_cost(const Search *search, Arrival arrival)
{
    double run_seconds = costs_run_seconds(&search->costs);
    if (arrival == ARRIVAL_RETURNED && !isnan(search->options.flash_cost))
        return search->options.flash_cost;
    if (!isnan(search->options.switch_cost))
        return search->options.switch_cost;
    return run_seconds > 0 ? costs_arrival_seconds(&search->costs, arrival) / run_seconds
                           : GUESSED_SWITCH_COST;
}

void search_share_host(Search *search)
{
    if (search->heeds_quota)
        quota_limit(search->quota);
}

/* A worker sees its confirmation through, and any may step in if no other runs. */
bool search_may_build(const Search *search, size_t worker)
{
    return quota_includes(search->quota, worker) || search->workers[worker].last.bet.block ||
           !search->n_busy;
}

size_t search_count_active(const Search *search)
{
    return MIN(MIN(search->options.n_at_once, search->options.n_workers - search->n_retired),
               quota_size(search->quota));
}

bool search_keeps_builds(const Search *search)
{
    return search->options.shares_builds ? !search->options.always_clean
                                         : search->options.n_trees > 1;
}

double search_return_cost(const Search *search)
{
    return search_cost(search, search_keeps_builds(search) ? ARRIVAL_RETURNED : ARRIVAL_FRESH);
}

bool search_wants_clean_build(const Search *search, size_t worker, size_t point, double finalist,
                              double least)
{
    double saving =
        1 - search_cost(search, ARRIVAL_MOVED) / MAX(search_cost(search, ARRIVAL_FRESH), 1e-9);
    if (isnan(search->options.switch_cost) && !search->costs.other[ARRIVAL_MOVED].count)
        saving = 0.5; /* until one incremental build has been timed */
    return !search_has_built(search, worker, point, false) && finalist >= MAX(saving, least);
}

static size_t times_reproduced(const Search *search, size_t point)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(search->reproduced, GSIZE_TO_POINTER(point)));
}

bool search_is_quick(const Search *search, double seconds)
{
    return isnan(search->options.switch_cost) && seconds > 0 && seconds < QUICK_SECONDS;
}

bool search_trusts_build(const Search *search, size_t point)
{
    bool is_quick = search_is_quick(
        search, QUICK_LIKE_BUILDS * costs_arrival_seconds(&search->costs, ARRIVAL_FRESH));
    if (search->rebuild == REBUILD_SAME)
        return 1 + times_reproduced(search, point) >= (is_quick ? QUICK_LIKE_BUILDS : LIKE_BUILDS);
    return search->options.shares_builds ||
           (search->rebuild != REBUILD_UNCHECKED && search->rebuild != REBUILD_DIFFERENT);
}

/* The worker's number of trees if none has it. */
static size_t tree_with(const SearchWorker *worker, size_t point)
{
    size_t tree = 0;
    while (tree < worker->n_trees && worker->trees[tree].point != point)
        tree++;
    return tree;
}

SearchBuild search_worker_build(const Search *search, size_t index)
{
    const SearchWorker *worker = &search->workers[index];
    bool builds = worker->is_busy && worker->last.times.arrival >= ARRIVAL_MOVED;
    return (SearchBuild){ builds ? worker->last.point : NO_POINT, worker->last.clean_build };
}

bool search_has_built(const Search *search, size_t index, size_t point, bool clean)
{
    if (search->options.shares_builds)
        return search->shared[point] >= (clean ? SHARED_CLEAN : SHARED_KEPT);
    const SearchWorker *worker = &search->workers[index];
    size_t tree = tree_with(worker, point);
    return tree < worker->n_trees && (worker->trees[tree].is_clean || !clean);
}

static double worth_keeping(const Search *search, const Tree *tree)
{
    const Strategy *strategy = &search->strategy;
    if (!tree->is_clean || policy_is_untestable(search->policy, tree->point))
        return 0;
    return strategy->worth_keeping ? strategy->worth_keeping(strategy->self, tree->point) : 1;
}

/* The tree to build a new point in. Another one costs a full build and room on the disk, so it is
 * opened only to spare a clean build that may be wanted again. */
static size_t tree_to_use(const Search *search, const SearchWorker *worker)
{
    size_t least = 0;
    double least_worth = INFINITY;
    for (size_t i = 0; i < worker->n_trees; i++) {
        double worth = worth_keeping(search, &worker->trees[i]);
        if (worth < least_worth ||
            (worth == least_worth && worker->trees[i].used < worker->trees[least].used)) {
            least = i;
            least_worth = worth;
        }
    }
    bool has_room = worker->n_trees < search->options.n_trees;
    return has_room && least_worth >= WORTH_A_TREE ? worker->n_trees : least;
}

static size_t distance_between(size_t one, size_t other)
{
    return MAX(one, other) - MIN(one, other);
}

double search_move_cost(const Search *search, size_t index, size_t point)
{
    if (search_has_built(search, index, point, false))
        return search_cost(search, ARRIVAL_RETURNED);
    size_t from = search->workers[index].last.point;
    bool is_measured = isnan(search->options.switch_cost) && !search->options.shares_builds;
    return search_cost(search, ARRIVAL_MOVED) *
           (is_measured && from != NO_POINT
                ? costs_distance_factor(&search->costs, distance_between(from, point))
                : 1);
}

/* Chooses the run's tree, and works out how the worker comes to its point. */
static void place_in_tree(const Search *search, SearchWorker *worker, SearchRun *run)
{
    size_t index = tree_with(worker, run->point);
    bool is_built = index < worker->n_trees;
    run->tree = is_built ? index : tree_to_use(search, worker);
    bool is_new = run->tree == worker->n_trees;
    Tree *tree = &worker->trees[run->tree];
    /* Only a worker's first tree takes over what an earlier search has built. */
    run->clean |= search->options.always_clean || (is_new && run->tree > 0) ||
                  (!is_built && quota_wants_trial(search->quota)) ||
                  (run->clean_build && !(is_built && tree->is_clean));
    if (run->clean || is_new)
        run->times.arrival = ARRIVAL_FRESH;
    else if (!is_built)
        run->times.arrival = ARRIVAL_MOVED;
    else if (run->reflash || run->point != worker->last.point)
        run->times.arrival = ARRIVAL_RETURNED;
    run->clean_build = run->clean || (is_built && tree->is_clean);
    worker->distance = is_new ? 0 : distance_between(tree->point, run->point);
    *tree = (Tree){ run->point, run->clean_build, ++worker->runs };
    worker->n_trees += is_new;
}

/* The same where builds are shared, so that a worker needs only one tree. */
static void place_with_shared(const Search *search, const SearchWorker *worker, SearchRun *run)
{
    bool is_kept = search_has_built(search, run->worker, run->point, run->clean_build);
    bool stays = run->point == worker->last.point && !run->reflash &&
                 (worker->last.clean_build || !run->clean_build);
    run->clean |= search->options.always_clean || (run->clean_build && !is_kept && !stays);
    run->rebuilds |= search->options.always_clean;
    /* What the policy wants is a clean tree, and for that a clean build may be kept. */
    if (run->clean && !run->rebuilds && search_has_built(search, run->worker, run->point, true))
        run->times.arrival = ARRIVAL_RETURNED;
    else if (run->clean)
        run->times.arrival = ARRIVAL_FRESH;
    else if (!stays)
        run->times.arrival = is_kept ? ARRIVAL_RETURNED : ARRIVAL_MOVED;
    run->clean_build =
        run->clean || (stays ? worker->last.clean_build
                             : search_has_built(search, run->worker, run->point, true));
}

void search_end_sharing(Search *search)
{
    search->options.shares_builds = false;
    search->options.n_builders = 0;
    for (size_t i = 0; i < search->options.n_workers; i++) {
        SearchWorker *worker = &search->workers[i];
        worker->trees[0] = (Tree){ worker->last.point, .is_clean = worker->last.clean_build };
        worker->n_trees = worker->last.point != NO_POINT;
    }
}

bool search_next(Search *search, SearchRun *run)
{
    return search_next_at(search, run, NO_POINT);
}

bool search_next_at(Search *search, SearchRun *run, size_t control)
{
    SearchWorker *worker = &search->workers[run->worker];
    *run = (SearchRun){ run->worker, run->board, .point = worker->last.point };
    /* A worker that retries has stayed busy, so the strategy's trial is still under way. */
    if (worker->retries) {
        run->bet = worker->last.bet;
    } else {
        if (search_is_out_of_budget(search))
            return false;
        run->point =
            control != NO_POINT ? control : search->strategy.next(search->strategy.self, run);
        if (run->point == NO_POINT)
            return false;
        search->n_busy++;
    }
    run->rebuilds = run->clean;
    policy_prepare(search->policy, run, worker->last.point);
    run->clean_build |= search->options.clean_builds;
    if (search->options.shares_builds)
        place_with_shared(search, worker, run);
    else
        place_in_tree(search, worker, run);
    quota_note_start(search->quota, run);
    worker->is_busy = true;
    worker->last = *run;
    return true;
}

void search_record(Search *search, const SearchRun *run)
{
    bool is_retried = run->reading == READING_RETRY;
    if (run->worker != NO_WORKER) {
        search->workers[run->worker].retries = is_retried;
        search->workers[run->worker].is_busy = false;
        search->n_busy -= !is_retried;
        search->n_retired += run->retires;
        quota_record(search->quota, run);
        costs_add_distance(&search->costs, run, search->workers[run->worker].distance);
    }
    search->readings[run->reading]++;
    search->rebuild = MAX(search->rebuild, run->rebuild);
    if (run->rebuild == REBUILD_SAME)
        g_hash_table_insert(search->reproduced, GSIZE_TO_POINTER(run->point),
                            GSIZE_TO_POINTER(1 + times_reproduced(search, run->point)));
    search->last_point = run->point;
    costs_add(&search->costs, run);
    policy_record(search->policy, run);
    if (!is_retried)
        search->strategy.record(search->strategy.self, run);
}
