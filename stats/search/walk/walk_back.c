#include "stats/search/walk/walk_back.h"

#include "stats/interval.h"
#include "stats/search/builders.h"

#include <math.h>

/* NEW must fail this often before OLD is set against it. */
enum { LEAST_FAILURES = 4, RATE_GRID = 200 };

/* Bayes factors for a good OLD: to hand over, to walk on, and to walk on after handing over. */
static const double SEEMS_GOOD = 20, SEEMS_BAD = 0.1, IS_BAD = 0.01;

/* A good commit's rate, as a share of NEW's. Each is equally likely. */
static const double GOOD_SHARES[] = { 0, 0, 0.1, 0.25, 0.5 };

struct WalkBack {
    const Search *search;
    CulpritStrategy *culprit;
    Strategy inner;
    WalkLimits limits;
    Counts old, new;
    double log_odds; /* that OLD is good */
    bool seemed_good;
};

static double log_likelihood(Counts counts, double rate)
{
    return (counts.failed ? (double)counts.failed * log(rate) : 0) +
           (double)counts.passed * log1p(-rate);
}

/* Summed over NEW's rate, with Jeffreys' prior. */
static double log_evidence(const WalkBack *walk, const double *shares, size_t n_shares)
{
    double sum = -INFINITY;
    for (size_t i = 0; i < RATE_GRID * n_shares; i++) {
        double rate = pow(sin(((double)(i % RATE_GRID) + 0.5) * M_PI_2 / RATE_GRID), 2);
        double term = log_likelihood(walk->new, rate) +
                      log_likelihood(walk->old, rate * shares[i / RATE_GRID]);
        if (isfinite(term))
            sum = fmax(sum, term) + log1p(exp(-fabs(sum - term)));
    }
    return sum - log((double)n_shares);
}

static bool has_found_no_change(const WalkBack *walk)
{
    g_autoptr(CulpritAnswer) found = culprit_strategy_answer(walk->culprit);
    return found->status == CULPRIT_NO_CHANGE;
}

static bool shows_no_change(const WalkBack *walk)
{
    if (walk->log_odds < log(IS_BAD) && !culprit_suspect(walk->culprit->culprit).is_likely)
        return true;
    return walk->log_odds <= log(SEEMS_GOOD) && has_found_no_change(walk); /* which is dear */
}

/* The terms of a `git bisect` may mean a fix, so an OLD that fails more than NEW is no bad sign. */
static bool was_marked_by_luck(const WalkBack *walk)
{
    if (walk->limits.is_last || MIN(walk->old.failed, walk->new.failed) < LEAST_FAILURES)
        return false;
    return counts_rate(walk->old) > counts_rate(walk->new) ? has_found_no_change(walk)
                                                           : shows_no_change(walk);
}

WalkStatus walk_back_status(const WalkBack *walk)
{
    const Search *search = walk->search;
    const CulpritOptions *options = &walk->culprit->options;
    if (policy_is_untestable(search->policy, search->graph->new_end))
        return WALK_ARRIVED;
    if (walk->limits.is_marked)
        return was_marked_by_luck(walk) ? WALK_FURTHER : WALK_ARRIVED;
    if (walk->new.failed < LEAST_FAILURES)
        return rate_interval(walk->new, options->confidence).high < options->smallest_change
                   ? WALK_NEVER_FAILS
                   : WALK_JUDGING;
    if (walk->limits.is_last)
        return WALK_ARRIVED;
    if (policy_is_untestable(search->policy, search->graph->old_end))
        return walk->limits.stops_at_obstacle ? WALK_ARRIVED : WALK_FURTHER;
    if (walk->seemed_good)
        return shows_no_change(walk) ? WALK_FURTHER : WALK_ARRIVED;
    return walk->log_odds < log(SEEMS_BAD) ? WALK_FURTHER : WALK_JUDGING;
}

/* The ends take ever longer turns, so that drift falls on both and switches stay few. */
size_t walk_back_next_end(const WalkBack *walk, size_t at)
{
    const Graph *graph = walk->search->graph;
    uint64_t lead = at == graph->new_end ? 1 : 3;
    bool is_behind = counts_total(walk->old) > (lead * counts_total(walk->new));
    return walk->new.failed < LEAST_FAILURES || is_behind ? graph->new_end : graph->old_end;
}

static size_t next(void *self, SearchRun *idle)
{
    WalkBack *walk = self;
    WalkStatus status = walk_back_status(walk);
    if (status == WALK_ARRIVED)
        return walk->inner.next(walk->inner.self, idle);
    if (status != WALK_JUDGING)
        return NO_POINT;
    size_t end = walk_back_next_end(walk, idle->point);
    /* A stale build of NEW could end the search, and one of OLD only lengthen it. */
    idle->clean_build = end == walk->search->graph->new_end || walk->culprit->only_clean;
    return end;
}

static void record(void *self, const SearchRun *run)
{
    WalkBack *walk = self;
    const Graph *graph = walk->search->graph;
    walk->inner.record(walk->inner.self, run);
    if (run->point != graph->old_end && run->point != graph->new_end)
        return;
    Counts *counts = run->point == graph->old_end ? &walk->old : &walk->new;
    *counts = counts_add(*counts, reading_counts(run->reading));
    walk->log_odds = log_evidence(walk, GOOD_SHARES, G_N_ELEMENTS(GOOD_SHARES)) -
                     log_evidence(walk, &(double){ 1 }, 1);
    walk->seemed_good |= walk->log_odds > log(SEEMS_GOOD);
}

static bool is_finished(void *self)
{
    WalkBack *walk = self;
    WalkStatus status = walk_back_status(walk);
    return status == WALK_ARRIVED ? walk->inner.is_finished(walk->inner.self)
                                  : status != WALK_JUDGING;
}

static double worth_keeping(void *self, size_t point)
{
    WalkBack *walk = self;
    return walk->inner.worth_keeping(walk->inner.self, point);
}

static BuildWish wish_build(void *self, size_t rival)
{
    WalkBack *walk = self;
    if (walk_back_status(walk) == WALK_ARRIVED)
        return walk->inner.wish_build(walk->inner.self, rival);
    SearchBuild old = { .point = walk->search->graph->old_end };
    if (!search_lacks_build(walk->search, old))
        return (BuildWish){ .build.point = NO_POINT, .rival_worth = 1 };
    return (BuildWish){ old, 1, 1 };
}

static void walk_back_free(void *self)
{
    WalkBack *walk = self;
    walk->inner.free(walk->inner.self);
    g_free(walk);
}

WalkBack *walk_back_new(Search *search, CulpritStrategy *culprit, WalkLimits limits)
{
    WalkBack *walk = g_new(WalkBack, 1);
    *walk = (WalkBack){ search, culprit, search->strategy, .limits = limits };
    search->strategy =
        (Strategy){ walk, next, record, is_finished, walk_back_free, worth_keeping, wish_build };
    return walk;
}
