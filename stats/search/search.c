#include "stats/search/search.h"

#include <math.h>

static const double GUESSED_SWITCH_COST = 10;

struct SearchWorker {
    size_t built;
    bool retries; /* its next run is of that point again */
};

Search *search_new(const Graph *graph, const SearchOptions *options)
{
    Search *search = g_new(Search, 1);
    *search =
        (Search){ graph, *options, .policy = policy_new(graph, options->n_workers),
                  .last_point = NO_POINT, .workers = g_new(SearchWorker, options->n_workers) };
    if (!options->n_at_once)
        search->options.n_at_once = options->n_workers;
    for (size_t i = 0; i < options->n_workers; i++)
        search->workers[i] = (SearchWorker){ NO_POINT, false };
    return search;
}

void search_free(Search *search)
{
    if (search->strategy.free)
        search->strategy.free(search->strategy.self);
    policy_free(search->policy);
    g_free(search->workers);
    g_free(search);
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

double search_switch_cost(const Search *search)
{
    double run_seconds = costs_run_seconds(&search->costs);
    if (!isnan(search->options.switch_cost))
        return search->options.switch_cost;
    return run_seconds > 0 ? costs_switch_seconds(&search->costs) / run_seconds
                           : GUESSED_SWITCH_COST;
}

bool search_next(Search *search, SearchRun *run)
{
    SearchWorker *worker = &search->workers[run->worker];
    *run = (SearchRun){ run->worker, run->board, .point = worker->built };
    /* A worker that retries has stayed busy, so the strategy's trial is still under way. */
    if (!worker->retries) {
        if (search_is_out_of_budget(search))
            return false;
        run->point = search->strategy.next(search->strategy.self, run);
        if (run->point == NO_POINT)
            return false;
        search->n_busy++;
    }
    policy_prepare(search->policy, run, worker->built);
    worker->built = run->point;
    return true;
}

void search_record(Search *search, const SearchRun *run)
{
    bool is_retried = run->reading == READING_RETRY;
    if (run->worker != NO_WORKER) {
        search->workers[run->worker].retries = is_retried;
        search->n_busy -= !is_retried;
        search->n_retired += run->retires;
    }
    search->readings[run->reading]++;
    search->last_point = run->point;
    costs_add(&search->costs, run);
    policy_record(search->policy, run);
    if (!is_retried)
        search->strategy.record(search->strategy.self, run);
}
