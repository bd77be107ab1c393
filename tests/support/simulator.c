#include "tests/support/simulator.h"

#include "tests/support/simulated_builders.h"

#include <math.h>
#include <time.h>

enum { TIMED_POINTS = 50000, MOST_RUNS = 1000000 };

typedef struct {
    size_t point;
    size_t behaves_as; /* the point that its products really come from */
    double luck;
    bool is_built, is_clean;
} SimulatedTree;

typedef struct {
    SearchRun run;
    size_t last_point;
    SimulatedTree trees[SEARCH_TREES];
    double flash;
    bool is_built, is_retired;
    bool awaits_build; /* a shared one */
    double began_at;
    double build_left; /* of its own build, if nothing slowed it */
    double ends_at;    /* infinite while idle */
} SimulatedWorker;

static bool happens(const SimulatedLab *lab, double chance)
{
    return chance > 0 && g_rand_double(lab->random) < chance;
}

static double cpu_seconds(const Search *search)
{
    struct timespec now = { 0 };
    if (search->graph->n_points >= TIMED_POINTS)
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

static bool is_stale(const SimulatedLab *lab, size_t from, size_t to)
{
    for (size_t point = MIN(from, to) + 1; lab->rebuilds && point <= MAX(from, to); point++)
        if (lab->rebuilds[point])
            return false;
    return lab->rebuilds;
}

static void make_products(const SimulatedLab *lab, SimulatedTree *tree, SearchRun *run, bool works)
{
    SimulatedTree old = *tree;
    bool is_kept = run->times.arrival != ARRIVAL_FRESH && is_stale(lab, old.behaves_as, run->point);
    *tree = (SimulatedTree){ run->point, is_kept ? old.behaves_as : run->point,
                             noise_build(&lab->noise, lab->random), works, run->clean };
    if (!works || !old.is_built || old.point != run->point)
        return;
    if (!lab->stamps_builds && old.behaves_as == tree->behaves_as && old.luck == tree->luck)
        run->rebuild = REBUILD_SAME;
    else if (old.is_clean)
        run->rebuild = REBUILD_DIFFERENT;
}

static double arrival_time(const Search *search, const SimulatedLab *lab, Arrival arrival,
                           double distance)
{
    if (!lab->clean_build_time)
        return search_cost(search, arrival);
    double share = arrival == ARRIVAL_MOVED && !lab->builds_all
                       ? sqrt(distance / search->graph->n_points)
                       : arrival >= ARRIVAL_MOVED;
    return 1 + share * lab->clean_build_time;
}

/* Builds and flashes, if the run calls for that. */
static void build(const Search *search, const SimulatedLab *lab, SimulatedWorker *worker,
                  SimulatedCost *cost)
{
    SearchRun *run = &worker->run;
    Arrival arrival = run->times.arrival;
    if (arrival == ARRIVAL_STAYED && worker->is_built)
        return;
    double distance = fabs((double)worker->trees[run->tree].point - (double)run->point);
    worker->is_built = !(lab->broken && lab->broken[run->point]) &&
                       !(lab->needs_clean && arrival != ARRIVAL_FRESH) &&
                       !happens(lab, lab->flaky_builds);
    if (search->options.shares_builds) {
        worker->trees[0] = (SimulatedTree){ run->point, .behaves_as = run->point };
        run->rebuild = REBUILD_DECLARED;
    } else if (arrival >= ARRIVAL_MOVED)
        make_products(lab, &worker->trees[run->tree], run, worker->is_built);
    worker->flash = noise_flash(&lab->noise, lab->random);
    bool is_free = arrival < ARRIVAL_MOVED && run->point == worker->last_point &&
                   isnan(search->options.flash_cost) && !lab->clean_build_time;
    run->times.building =
        is_free ? 0 : arrival_time(search, lab, MAX(arrival, ARRIVAL_RETURNED), distance);
    worker->last_point = run->point;
    cost->builds += arrival >= ARRIVAL_MOVED;
    cost->returns += arrival < ARRIVAL_MOVED;
    cost->reflashes += is_free;
    cost->failed_builds += !worker->is_built;
}

static void offer_work(Search *search, const SimulatedLab *lab, SimulatedWorker *worker,
                       SimulatedCost *cost)
{
    double start = cpu_seconds(search);
    bool has_run = search_next(search, &worker->run);
    cost->slowest_choice = fmax(cost->slowest_choice, cpu_seconds(search) - start);
    if (!has_run)
        return;
    build(search, lab, worker, cost);
    RunTimes *times = &worker->run.times;
    times->testing = lab->has_fast_board && worker->run.board == 0 ? 0.5 : 1;
    times->total = times->building + times->testing;
    worker->began_at = cost->time;
    worker->awaits_build = search->options.shares_builds && times->arrival >= ARRIVAL_MOVED;
    if (worker->awaits_build)
        return;
    if (lab->host >= HOST_LOCKED && times->arrival >= ARRIVAL_MOVED)
        worker->build_left = times->building - arrival_time(search, lab, ARRIVAL_RETURNED, 0);
    worker->ends_at = cost->time + times->total;
}

/* The workers that waited for the build go on to flash it. */
static void deliver(const Search *search, SearchBuild build, SimulatedWorker *workers, double now)
{
    for (size_t i = 0; i < search->options.n_workers; i++) {
        SimulatedWorker *worker = &workers[i];
        SearchRun *run = &worker->run;
        if (!worker->awaits_build || run->point != build.point ||
            (run->clean_build && !build.clean))
            continue;
        worker->awaits_build = false;
        run->times.building = now - worker->began_at + search_cost(search, ARRIVAL_RETURNED);
        run->times.total = run->times.building + run->times.testing;
        worker->ends_at = worker->began_at + run->times.total;
    }
}

static SimulatedWorker *first_to_end(const Search *search, SimulatedWorker *workers)
{
    SimulatedWorker *first = workers;
    for (size_t i = 1; i < search->options.n_workers; i++)
        first = workers[i].ends_at < first->ends_at ? &workers[i] : first;
    return first;
}

/* The share of the host that a worker's own build has. */
static double host_share(const Search *search, const SimulatedLab *lab,
                         const SimulatedWorker *workers, const SimulatedWorker *own)
{
    size_t building = 0, ahead = 0;
    for (const SimulatedWorker *other = workers; other < workers + search->options.n_workers;
         other++) {
        building += other->build_left > 0;
        ahead += other->build_left > 0 && (other->began_at < own->began_at ||
                                           (other->began_at == own->began_at && other < own));
    }
    return lab->host == HOST_LOCKED ? !ahead : 1.0 / building;
}

/* Lets time pass on the build host, for `span` or until a build ends. A worker's run is put off
 * by as much as its build is hindered. Returns how long that was. */
static double work_on_host(const Search *search, const SimulatedLab *lab, SimulatedWorker *workers,
                           double span)
{
    double shares[SIMULATED_WORKERS] = { 0 };
    for (size_t i = 0; i < search->options.n_workers; i++) {
        if (workers[i].build_left > 0) {
            shares[i] = host_share(search, lab, workers, &workers[i]);
            span = fmin(span, workers[i].build_left / shares[i]);
        }
    }
    for (size_t i = 0; i < search->options.n_workers; i++) {
        SimulatedWorker *worker = &workers[i];
        double delay = worker->build_left > 0 ? span * (1 - shares[i]) : 0;
        worker->build_left -= span * shares[i] + 1e-9;
        worker->ends_at += delay;
        worker->run.times.building += delay;
        worker->run.times.total += delay;
    }
    return span;
}

/* Gives out runs and builds. Returns the worker whose run ends first, once its build is made. */
static SimulatedWorker *dispatch(Search *search, const SimulatedLab *lab, SimulatedWorker *workers,
                                 SimulatedBuilders *builders, SimulatedCost *cost)
{
    simulated_builders_speculate(builders, cost->time);
    for (size_t i = 0; i < search->options.n_workers; i++) {
        SimulatedWorker *worker = &workers[i];
        if (isinf(worker->ends_at) && !worker->is_retired && !worker->awaits_build)
            offer_work(search, lab, worker, cost);
        if (worker->awaits_build)
            simulated_builders_demand(builders, search_worker_build(search, i), cost->time);
    }
    for (;;) {
        SimulatedWorker *first = first_to_end(search, workers);
        double span = first->ends_at - cost->time;
        if (lab->host < HOST_LOCKED || !search->n_busy || span <= 1e-9)
            return first;
        cost->time += work_on_host(search, lab, workers, span);
    }
}

static void finish(Search *search, SimulatedLab *lab, SimulatedWorker *worker,
                   const SimulatedCost *cost)
{
    SearchRun *run = &worker->run;
    bool is_lost =
        lab->loses_board_at && cost->runs >= lab->loses_board_at && run->board + 1 == lab->n_boards;
    if (!worker->is_built) {
        run->reading = READING_UNTESTABLE;
        run->trouble = TROUBLE_BUILD;
    } else if (is_lost || (lab->never_boots && lab->never_boots[run->point]) ||
               happens(lab, lab->lab_faults)) {
        run->reading = READING_LAB_FAULT;
        run->trouble = TROUBLE_ABORT;
        worker->is_built = false; /* the steps that run once run again after an abort */
    } else if (lab->measure) {
        run->reading = READING_PASS;
        run->value =
            lab->measure(lab->context, worker->trees[run->tree].behaves_as, run, cost->time);
    } else {
        const SimulatedTree *tree = &worker->trees[run->tree];
        double rate = lab->rate(lab->context, tree->behaves_as, run->board);
        rate = noise_built_rate(&lab->noise, rate, tree->luck);
        rate = noise_rate(&lab->noise, rate, run->point, worker->flash, cost->time, lab->random);
        run->reading = g_rand_double(lab->random) < rate ? READING_FAIL : READING_PASS;
    }
    run->number = cost->runs + 1;
    policy_judge(search->policy, run);
    search_record(search, run);
    if (lab->on_run)
        lab->on_run(lab->context, run);
    worker->is_retired = run->retires;
    worker->ends_at = INFINITY;
}

SimulatedCost simulate(Search *search, const SimulatedLab *given)
{
    SimulatedLab own = *given, *lab = &own;
    SimulatedWorker workers[SIMULATED_WORKERS];
    SimulatedCost cost = { 0 };
    size_t n_workers = search->options.n_workers;
    g_assert(n_workers > 0 && n_workers <= SIMULATED_WORKERS);
    for (size_t i = 0; i < n_workers; i++)
        workers[i] = (SimulatedWorker){ { i, .board = i % MAX(lab->n_boards, 1) },
                                        NO_POINT,
                                        .ends_at = INFINITY };
    if (lab->host != HOST_EACH)
        search_share_host(search);
    g_autoptr(SimulatedBuilders) builders = simulated_builders_new(search, lab->broken);
    for (;;) {
        g_assert(cost.runs < MOST_RUNS);
        SimulatedWorker *first = dispatch(search, lab, workers, builders, &cost);
        if (!search->n_busy || search->n_retired == n_workers)
            break;
        cost.time = fmin(first->ends_at, simulated_builders_next_end(builders));
        if (cost.time < first->ends_at || cost.time == simulated_builders_next_end(builders)) {
            deliver(search, simulated_builders_finish(builders), workers, cost.time);
            continue;
        }
        finish(search, lab, first, &cost);
        cost.runs++;
    }
    cost.lab_broke = search->n_retired == n_workers;
    g_assert(cost.lab_broke || search_is_out_of_budget(search) || search_is_finished(search));
    return cost;
}
