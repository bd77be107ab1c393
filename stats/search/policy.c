#include "stats/search/policy.h"

#include "stats/search/lab_faults.h"

#include <glib.h>

enum {
    TRIES = 2,          /* before a failed build is believed */
    UNSTEADY_TRIES = 4, /* the same, once some point has both failed and worked */
    MOST_TRIES = 10,    /* the same, at a point that has worked before */
    LAST_TRIES = 3, /* each time that a search starts, at a point that keeps it from an answer */
    WASTE_PER_RESULT = 10, /* runs that say nothing, for each result and for two more */
    CURES = 3,             /* failed builds that cleaning cured, before all builds start clean */
    MOST_SKIPS = 10, /* in a row, before a point with no result is believed to skip for good */
    MOST_UNSTEADY_SKIPS = 20, /* the same, once some point has both skipped and given a result */
};

/* The chance that we accept of giving up on a point that skips only at random. */
static const double FALSE_GIVING_UP = 0.001;

typedef struct {
    uint64_t results, set_aside, untestable;
    uint64_t failed_tries;     /* since it last worked: failed builds and skips, retried or not */
    uint64_t failed_builds;    /* in a row */
    uint64_t failed_tries_now; /* since this command began */
    uint64_t skips;            /* since its last result, in this command */
    bool skipped_clean;        /* one of those began in a clean tree */
    bool failed_again;         /* its last failed try was on top of its own products */
    bool aborts;               /* it keeps aborting, and not by the lab's fault */
} PointTrouble;

typedef struct {
    LabFaults faults;
    bool needs_clean; /* its last build failed, and may have left something that breaks the next */
} WorkerTrouble;

struct Policy {
    const Graph *graph;
    PointTrouble *points;
    size_t n_points;
    bool expects_broken;
    WorkerTrouble *workers;
    bool is_unsteady;
    bool builds_incrementally; /* a build has worked on top of another point's products */
    uint64_t cures;
    bool repeats; /* a run has worked on top of its own point's products */
    uint64_t repeat_cures;
    uint64_t results, random_skips; /* in this command; those skips were followed by a result */
};

Policy *policy_new(const Graph *graph, size_t n_workers)
{
    Policy *policy = g_new(Policy, 1);
    *policy = (Policy){ graph, g_new0(PointTrouble, graph->n_points), graph->n_points,
                        .workers = g_new0(WorkerTrouble, n_workers) };
    for (size_t i = 0; i < n_workers; i++)
        policy->workers[i].faults = lab_faults_start();
    return policy;
}

void policy_free(Policy *policy)
{
    g_free(policy->points);
    g_free(policy->workers);
    g_free(policy);
}

void policy_grow(Policy *policy)
{
    policy->points = g_renew(PointTrouble, policy->points, policy->graph->n_points);
    while (policy->n_points < policy->graph->n_points)
        policy->points[policy->n_points++] = (PointTrouble){ 0 };
}

void policy_expect_broken_points(Policy *policy)
{
    policy->expects_broken = true;
}

bool policy_is_unsteady(const Policy *policy)
{
    return policy->is_unsteady || policy->random_skips;
}

bool policy_has_worked(const Policy *policy, size_t point)
{
    return policy->points[point].results || policy->points[point].set_aside;
}

bool policy_is_untestable(const Policy *policy, size_t point)
{
    const PointTrouble *known = &policy->points[point];
    return (known->untestable && !known->results) || known->failed_builds >= MOST_TRIES ||
           known->untestable + known->set_aside >= WASTE_PER_RESULT * (known->results + 2);
}

bool policy_keeps_aborting(const Policy *policy, size_t point)
{
    return policy->points[point].aborts;
}

bool policy_doubts_build(const Policy *policy, size_t point)
{
    uint64_t failures = policy->points[point].failed_builds;
    return failures && failures < (policy->is_unsteady ? UNSTEADY_TRIES : TRIES) &&
           !policy_has_worked(policy, point);
}

bool policy_allows_retry(const Policy *policy, size_t point)
{
    const PointTrouble *known = &policy->points[point];
    /* Runs that are set aside have had their many tries, and would be retried without end. */
    if (!policy_is_untestable(policy, point) || !known->failed_tries)
        return false;
    uint64_t tries = known->aborts ? 1 : LAST_TRIES;
    return known->failed_tries_now < tries || policy_doubts_build(policy, point);
}

size_t policy_obstacle_to_retry(const Policy *policy, const size_t *points, size_t count)
{
    enum { MOST_RETRIED = 4 };
    for (size_t i = 0, seen = 0; i < count && seen < MOST_RETRIED; i++) {
        if (policy_allows_retry(policy, points[i]))
            return points[i];
        seen += policy_never_ran(policy, points[i]);
    }
    return NO_POINT;
}

size_t policy_end_to_retry(const Policy *policy)
{
    const size_t ends[] = { policy->graph->old_end, policy->graph->new_end };
    return policy_obstacle_to_retry(policy, ends, G_N_ELEMENTS(ends));
}

static bool can_be_control(const Policy *policy, size_t point)
{
    return point < policy->graph->n_points && policy_has_worked(policy, point) &&
           !policy_is_untestable(policy, point);
}

/* A point that shows whether the lab works: the nearest that has worked, or else an end. */
static size_t control_for(const Policy *policy, size_t point)
{
    const Graph *graph = policy->graph;
    for (size_t away = 1; away < graph->n_points; away++) {
        if (can_be_control(policy, point - away))
            return point - away;
        if (can_be_control(policy, point + away))
            return point + away;
    }
    if (point != graph->old_end && !policy_is_untestable(policy, graph->old_end))
        return graph->old_end;
    return policy_is_untestable(policy, graph->new_end) ? point : graph->new_end;
}

void policy_prepare(const Policy *policy, SearchRun *run, size_t built)
{
    const WorkerTrouble *worker = &policy->workers[run->worker];
    if (!policy_has_worked(policy, run->point) && lab_needs_control(&worker->faults, run->point))
        *run = (SearchRun){ run->worker, run->board, .point = control_for(policy, run->point) };
    bool never_incremental = policy->cures >= CURES && !policy->builds_incrementally;
    bool never_repeats = policy->repeat_cures >= CURES && !policy->repeats;
    run->clean |= worker->needs_clean || policy->points[run->point].failed_builds ||
                  never_repeats || (never_incremental && (run->point != built || run->reflash));
}

/* A test command may hold the build and skip when that fails, or it may skip now and then. */
static bool may_be_stale(const Policy *policy, const SearchRun *run)
{
    const PointTrouble *known = &policy->points[run->point];
    return run->trouble == TROUBLE_BUILD ||
           (run->trouble == TROUBLE_SKIP && !reading_is_result(run->reading) &&
            (!known->results || known->failed_tries == UNSTEADY_TRIES));
}

/* It got as far as its tests, but they gave no data. */
static bool is_skip(const SearchRun *run)
{
    return run->reading == READING_UNTESTABLE &&
           (run->trouble == TROUBLE_SKIP || run->trouble == TROUBLE_NONE);
}

static void count_skips(Policy *policy, const SearchRun *run)
{
    PointTrouble *known = &policy->points[run->point];
    known->skips += is_skip(run);
    known->skipped_clean |= is_skip(run) && run->clean;
    if (reading_is_result(run->reading)) {
        policy->results++;
        policy->random_skips += known->skips;
        known->skips = 0;
    }
}

/* Whether all the skips of a point with no result may be bad luck. The chance of each is by
 * Laplace's rule of succession, from the points that have given results. */
static bool may_skip_by_chance(const Policy *policy, const PointTrouble *known)
{
    if (known->results || known->skips >= (policy->random_skips ? MOST_UNSTEADY_SKIPS : MOST_SKIPS))
        return false;
    double chance = 1;
    for (uint64_t skips = policy->random_skips; skips < policy->random_skips + known->skips;
         skips++)
        chance *= (double)(skips + 1) / (double)(skips + policy->results + 2);
    return chance > FALSE_GIVING_UP;
}

static bool believes_at_once(const Policy *policy, const SearchRun *run)
{
    return policy->expects_broken && !policy_is_unsteady(policy) &&
           (run->trouble == TROUBLE_BUILD || is_skip(run)) &&
           (run->clean || policy->builds_incrementally) && !policy_has_worked(policy, run->point) &&
           run->point != policy->graph->old_end && run->point != policy->graph->new_end;
}

void policy_judge(Policy *policy, SearchRun *run)
{
    if (run->trouble == TROUBLE_PATCH)
        return;
    WorkerTrouble *worker = &policy->workers[run->worker];
    bool is_fault = run->reading == READING_LAB_FAULT;
    bool works = policy_has_worked(policy, run->point) || !is_fault;
    const PointTrouble *known = &policy->points[run->point];
    count_skips(policy, run);
    worker->needs_clean = may_be_stale(policy, run);
    if (believes_at_once(policy, run))
        return;
    bool has_had_clean_try = run->clean || (is_skip(run) && known->skipped_clean);
    if (worker->needs_clean && !has_had_clean_try) {
        run->reading = READING_RETRY;
    } else if (is_skip(run) && may_skip_by_chance(policy, known)) {
        run->reading = READING_RETRY;
        worker->needs_clean = false;
    } else if (!works && lab_blames_point(&worker->faults, run->point)) {
        run->reading = READING_UNTESTABLE;
    } else if (run->trouble != TROUBLE_BUILD && run->reading != READING_RETRY) {
        /* A failed build says nothing of the lab. */
        lab_note(&worker->faults, run->point, works, is_fault);
    }
    run->retires = run->reading == READING_LAB_FAULT && lab_is_broken(&worker->faults);
}

static void record_working(Policy *policy, PointTrouble *known, const SearchRun *run)
{
    policy->is_unsteady |= known->failed_builds > 0;
    policy->cures += known->failed_tries && run->clean;
    policy->builds_incrementally |= run->times.arrival == ARRIVAL_MOVED && !run->clean;
    policy->repeat_cures += known->results && known->failed_again && run->clean;
    policy->repeats |= run->times.arrival == ARRIVAL_STAYED && !run->clean;
    *known = (PointTrouble){ .results = known->results + reading_is_result(run->reading),
                             .set_aside = known->set_aside + (run->reading == READING_SET_ASIDE),
                             .untestable = known->untestable };
}

void policy_record(Policy *policy, const SearchRun *run)
{
    PointTrouble *known = &policy->points[run->point];
    if (reading_is_result(run->reading) || run->reading == READING_SET_ASIDE) {
        record_working(policy, known, run);
    } else if (run->trouble == TROUBLE_PATCH) {
        known->untestable++;
    } else if (run->reading == READING_UNTESTABLE ||
               (run->reading == READING_RETRY && run->trouble != TROUBLE_NONE)) {
        known->untestable += run->reading == READING_UNTESTABLE;
        known->aborts = run->trouble == TROUBLE_ABORT;
        known->failed_tries++;
        known->failed_again = run->times.arrival == ARRIVAL_STAYED && !run->clean;
        known->failed_tries_now += run->worker != NO_WORKER;
        bool built = run->trouble != TROUBLE_BUILD;
        policy->is_unsteady |= built ? known->failed_builds : known->results;
        known->failed_builds = built ? 0 : known->failed_builds + 1;
    }
}
