#include "stats/search/second_tries.h"

enum { MOST_IN_VAIN = 4 };

struct SecondTries {
    const Search *search;
    bool *has_run; /* by point, since this command began */
    size_t latest, in_vain;
};

SecondTries *second_tries_new(const Search *search)
{
    SecondTries *tries = g_new(SecondTries, 1);
    *tries = (SecondTries){ search, g_new0(bool, search->graph->n_points), .latest = NO_POINT };
    return tries;
}

void second_tries_free(SecondTries *tries)
{
    g_free(tries->has_run);
    g_free(tries);
}

void second_tries_record(SecondTries *tries, const SearchRun *run)
{
    if (run->worker == NO_WORKER)
        return;
    tries->has_run[run->point] = true;
    tries->in_vain += run->point == tries->latest && !reading_is_result(run->reading);
    tries->latest = NO_POINT;
}

size_t second_tries_next(SecondTries *tries)
{
    const Graph *graph = tries->search->graph;
    if (tries->search->n_busy || tries->in_vain >= MOST_IN_VAIN)
        return NO_POINT;
    for (size_t i = 0; i < graph->n_points + 2; i++) {
        size_t point = i == 0 ? graph->new_end : i == 1 ? graph->old_end : i - 2;
        if (!tries->has_run[point] && policy_allows_retry(tries->search->policy, point))
            return tries->latest = point;
    }
    return NO_POINT;
}
