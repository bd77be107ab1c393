#include "stats/search/culprit/strategy.h"

#include "stats/search/culprit/audit.h"

#include <math.h>

enum { FRUITLESS_BUILDS = 2, MOST_RETRIED = 4, CONFIRMING_RUNS = 4, QUICK_LOOK_SECONDS = 60 };

/* Saving runs is not worth missing a second step when both ends can be checked in a minute. A user
 * who states the switch cost has said how to count, and the clock is left out of it. */
static CulpritLook affordable_look(const CulpritStrategy *strategy)
{
    const Costs *costs = &strategy->search->costs;
    double seconds =
        2 * (CULPRIT_LOOK_RUNS * costs_run_seconds(costs) + costs_switch_seconds(costs));
    bool is_measured = isnan(strategy->search->options.switch_cost);
    bool is_quick = is_measured && seconds > 0 && seconds < QUICK_LOOK_SECONDS;
    return MAX(strategy->options.look, is_quick ? CULPRIT_LOOK : CULPRIT_GLANCE);
}

static Culprit *with_costs(const CulpritStrategy *strategy)
{
    culprit_set_switch_cost(strategy->culprit, search_switch_cost(strategy->search));
    culprit_set_look(strategy->culprit, affordable_look(strategy));
    return strategy->culprit;
}

CulpritAnswer *culprit_strategy_answer(CulpritStrategy *strategy)
{
    CulpritAnswer *found = culprit_answer(with_costs(strategy));
    if (culprit_strategy_is_hopeless(strategy))
        found->status = CULPRIT_ENDS_UNTESTABLE;
    return found;
}

bool culprit_strategy_has_evidence(const CulpritStrategy *strategy)
{
    const uint64_t *readings = strategy->search->readings;
    return readings[READING_PASS] || readings[READING_FAIL] || strategy->earlier;
}

static bool never_ran(const Policy *policy, size_t commit)
{
    return policy_is_untestable(policy, commit) && !policy_has_worked(policy, commit);
}

bool culprit_strategy_is_hopeless(const CulpritStrategy *strategy)
{
    const Search *search = strategy->search;
    return !culprit_strategy_has_evidence(strategy) &&
           never_ran(search->policy, search->graph->old_end) &&
           never_ran(search->policy, search->graph->new_end);
}

static Audit audit(const CulpritStrategy *strategy, const CulpritAnswer *found, size_t *commit)
{
    *commit = strategy->search->last_point;
    return strategy->earlier
               ? culprit_audit(strategy->search->graph, strategy->earlier, found, commit)
               : AUDIT_PASSED;
}

bool culprit_strategy_awaits_audit(const CulpritStrategy *strategy, const CulpritAnswer *found)
{
    size_t commit;
    return audit(strategy, found, &commit) != AUDIT_PASSED;
}

/* When nothing builds, the pipeline is the likelier cause, and the ends settle that. */
static size_t end_to_try(const CulpritStrategy *strategy)
{
    const Search *search = strategy->search;
    const uint64_t *readings = search->readings;
    if (culprit_strategy_has_evidence(strategy) || !readings[READING_UNTESTABLE] ||
        readings[READING_UNTESTABLE] + readings[READING_RETRY] < FRUITLESS_BUILDS)
        return NO_POINT;
    size_t end = never_ran(search->policy, search->graph->new_end) ? search->graph->old_end
                                                                   : search->graph->new_end;
    return policy_has_worked(search->policy, end) ? NO_POINT : end;
}

/* One of the first few untestable commits that stand between the search and its answer. */
static size_t obstacle_to_retry(const Search *search, const CulpritAnswer *found)
{
    const size_t ends[] = { search->graph->old_end, search->graph->new_end };
    const size_t *commits = ends;
    size_t count = found->status == CULPRIT_ENDS_UNTESTABLE ? G_N_ELEMENTS(ends) : 0;
    if (found->status == CULPRIT_HIDDEN) {
        commits = found->suspects;
        count = found->n_suspects;
    }
    for (size_t i = 0, seen = 0; i < count && seen < MOST_RETRIED; i++) {
        if (policy_allows_retry(search->policy, commits[i]))
            return commits[i];
        seen += never_ran(search->policy, commits[i]);
    }
    return NO_POINT;
}

/* A test that always fails on one side of the culprit may have been broken for just a while, as
 * before a revert. This is the end of that side, until it has had a few runs. */
static size_t check_failing_end(const Graph *graph, const CulpritAnswer *found)
{
    if (found->status != CULPRIT_FOUND && found->status != CULPRIT_HIDDEN)
        return NO_POINT;
    bool fails_after = found->after.rate > found->before.rate;
    bool is_in_new = graph_end_with(graph, found->best) == graph->new_end;
    size_t end = fails_after == is_in_new ? graph->new_end : graph->old_end;
    CulpritTested site = { 0 };
    for (size_t i = 0; i < found->n_tested; i++)
        if (found->tested[i].commit == end)
            site = found->tested[i];
    Counts side = fails_after ? found->after.counts : found->before.counts;
    bool wants_run = side.passed == site.counts.passed && !site.untestable &&
                     counts_total(site.counts) + site.set_aside < CONFIRMING_RUNS;
    return wants_run ? end : NO_POINT;
}

static void distrust_earlier(CulpritStrategy *strategy)
{
    culprit_free(strategy->culprit);
    strategy->culprit = g_steal_pointer(&strategy->fresh);
    g_clear_pointer(&strategy->earlier, g_free);
    strategy->distrusts = true;
}

/* For when the culprit search has nothing more to ask. It may drop the earlier runs instead. */
static size_t check_answer(CulpritStrategy *strategy)
{
    const Policy *policy = strategy->search->policy;
    g_autoptr(CulpritAnswer) found = culprit_strategy_answer(strategy);
    size_t commit;
    Audit verdict = audit(strategy, found, &commit);
    if (verdict == AUDIT_PASSED) {
        commit = obstacle_to_retry(strategy->search, found);
        return commit != NO_POINT ? commit : check_failing_end(strategy->search->graph, found);
    }
    if (verdict == AUDIT_NEEDS_RUN &&
        (!policy_is_untestable(policy, commit) || policy_allows_retry(policy, commit)))
        return commit;
    distrust_earlier(strategy);
    return NO_POINT;
}

static size_t next(void *self, const SearchRun *idle)
{
    CulpritStrategy *strategy = self;
    if (strategy->is_checking || culprit_strategy_is_hopeless(strategy))
        return NO_POINT;
    size_t commit = culprit_next(with_costs(strategy), idle);
    if (commit != NO_POINT) {
        size_t end = end_to_try(strategy);
        return end == NO_POINT ? commit : end;
    }
    if (strategy->search->n_busy)
        return NO_POINT;
    bool had_earlier = strategy->earlier;
    commit = check_answer(strategy);
    strategy->is_checking = commit != NO_POINT;
    return had_earlier && !strategy->earlier ? next(self, idle) : commit;
}

size_t culprit_strategy_next_by_hand(CulpritStrategy *strategy, size_t board)
{
    SearchRun idle = { .board = board, .point = strategy->search->last_point };
    return search_is_out_of_budget(strategy->search) ? NO_POINT
                                                     : culprit_next(with_costs(strategy), &idle);
}

static void record(void *self, const SearchRun *run)
{
    CulpritStrategy *strategy = self;
    bool is_untestable = policy_is_untestable(strategy->search->policy, run->point);
    culprit_record(strategy->culprit, run, is_untestable);
    if (strategy->fresh)
        culprit_record(strategy->fresh, run, is_untestable);
    strategy->is_checking = false;
}

static bool is_finished(void *self)
{
    g_autoptr(CulpritAnswer) found = culprit_strategy_answer(self);
    return found->status != CULPRIT_SEARCHING && !culprit_strategy_awaits_audit(self, found);
}

static void strategy_free(void *self)
{
    CulpritStrategy *strategy = self;
    culprit_free(strategy->culprit);
    culprit_free(strategy->fresh);
    g_free(strategy->earlier);
    g_free(strategy);
}

CulpritStrategy *culprit_strategy_new(Search *search, const CulpritOptions *options)
{
    CulpritStrategy *strategy = g_new(CulpritStrategy, 1);
    *strategy = (CulpritStrategy){ search, .options = *options };
    strategy->options.n_workers = search->options.n_workers;
    strategy->culprit = culprit_new(search->graph, &strategy->options);
    search->strategy = (Strategy){ strategy, next, record, is_finished, strategy_free };
    return strategy;
}

void culprit_strategy_add_earlier(CulpritStrategy *strategy, size_t commit, size_t board,
                                  Counts counts)
{
    const Graph *graph = strategy->search->graph;
    if (!strategy->earlier) {
        strategy->earlier = g_new0(Counts, graph->n_points);
        strategy->fresh = culprit_new(graph, &strategy->options);
    }
    strategy->earlier[commit] = counts_add(strategy->earlier[commit], counts);
    culprit_add_earlier(strategy->culprit, commit, board, counts);
}
