#include "stats/search/culprit/strategy.h"

enum { FRUITLESS_BUILDS = 2, FRUITLESS_RETRIES = 4, CONFIRMING_RUNS = 4 };

bool detour_has_worked(const Bisection *bisection, size_t commit)
{
    return bisection_example(bisection, commit, CULPRIT_PASS) ||
           bisection_example(bisection, commit, CULPRIT_FAIL) ||
           bisection_example(bisection, commit, CULPRIT_SET_ASIDE);
}

size_t detour_control(const Bisection *bisection, size_t commit)
{
    const CulpritGraph *graph = &bisection->history->graph;
    for (size_t away = 1; away < graph->n_commits; away++) {
        if (away <= commit && detour_has_worked(bisection, commit - away))
            return commit - away;
        if (commit + away < graph->n_commits && detour_has_worked(bisection, commit + away))
            return commit + away;
    }
    return commit == graph->old_end ? graph->new_end : graph->old_end;
}

size_t detour_to_end(const Bisection *bisection)
{
    const CulpritGraph *graph = &bisection->history->graph;
    if (bisection_has_evidence(bisection) ||
        bisection->results[CULPRIT_UNTESTABLE] < FRUITLESS_BUILDS)
        return CULPRIT_NONE;
    size_t end = bisection_example(bisection, graph->new_end, CULPRIT_UNTESTABLE) ? graph->old_end
                                                                                  : graph->new_end;
    return detour_has_worked(bisection, end) ? CULPRIT_NONE : end;
}

size_t detour_retry(const Bisection *bisection, const CulpritAnswer *found, GHashTable *retried)
{
    const size_t ends[] = { bisection->history->graph.old_end, bisection->history->graph.new_end };
    const size_t *commits = ends;
    size_t count = found->status == CULPRIT_ENDS_UNTESTABLE ? G_N_ELEMENTS(ends) : 0;
    if (found->status == CULPRIT_HIDDEN) {
        commits = found->suspects;
        count = found->n_suspects;
    }
    for (size_t i = 0, fruitless = 0; i < count && fruitless < FRUITLESS_RETRIES; i++) {
        if (!bisection_example(bisection, commits[i], CULPRIT_UNTESTABLE) ||
            detour_has_worked(bisection, commits[i]))
            continue;
        if (g_hash_table_add(retried, GSIZE_TO_POINTER(commits[i])))
            return commits[i];
        fruitless++;
    }
    return CULPRIT_NONE;
}

size_t detour_confirm(const Bisection *bisection, const CulpritAnswer *found)
{
    if (found->status != CULPRIT_FOUND && found->status != CULPRIT_HIDDEN)
        return CULPRIT_NONE;
    const CulpritGraph *graph = &bisection->history->graph;
    bool fails_after = found->after.rate > found->before.rate;
    bool is_in_new = history_end_with(bisection->history, found->best) == graph->new_end;
    size_t end = fails_after == is_in_new ? graph->new_end : graph->old_end;
    CulpritTested site = { 0 };
    for (size_t i = 0; i < found->n_tested; i++)
        if (found->tested[i].commit == end)
            site = found->tested[i];
    Counts side = fails_after ? found->after.counts : found->before.counts;
    bool wants_run = side.passed == site.counts.passed && !site.untestable &&
                     counts_total(site.counts) + site.set_aside < CONFIRMING_RUNS;
    return wants_run ? end : CULPRIT_NONE;
}
