#include "src/questions/transitions/state_outputs_strategy.h"

typedef struct {
    size_t commit; /* the one it has or is building; NO_POINT for none */
    bool visiting; /* it is the search's outstanding visit */
    bool sample;
    bool compared; /* it has run the commit on which boards are compared */
} OutputsWorker;

typedef struct {
    OutputSearch *outputs;
    OutputsWorker *workers;
    size_t shared_commit;
} OutputStrategy;

static bool is_held(const OutputStrategy *strategy, size_t commit)
{
    for (size_t i = 0; i < strategy->outputs->search->options.n_workers; i++)
        if (strategy->workers[i].commit == commit)
            return true;
    return false;
}

/* A repeat goes to the worker that has the commit built, if there is one. */
static size_t choose_repeat(const OutputStrategy *strategy, size_t built)
{
    if (built != NO_POINT && output_search_would_repeat(strategy->outputs, built))
        return built;
    g_autoptr(GArray) unconfirmed = output_search_unconfirmed(strategy->outputs);
    size_t chosen = NO_POINT;
    for (size_t i = 0; i < unconfirmed->len; i++) {
        size_t commit = g_array_index(unconfirmed, size_t, i);
        if (commit == built)
            return built;
        if (chosen == NO_POINT && !is_held(strategy, commit))
            chosen = commit;
    }
    return chosen;
}

static size_t next(void *self, const SearchRun *idle)
{
    OutputStrategy *strategy = self;
    OutputsWorker *worker = &strategy->workers[idle->worker];
    const Search *search = strategy->outputs->search;
    if (output_search_has_given_up(strategy->outputs))
        return NO_POINT;
    /* Every board runs one commit, so that a board that differs is not taken for a change. */
    if (!worker->compared)
        return worker->commit = strategy->shared_commit;

    Visit visit = { choose_repeat(strategy, worker->commit), false };
    size_t n_active = MIN(search->options.n_at_once, search->options.n_workers - search->n_retired);
    if (visit.commit == NO_POINT)
        worker->visiting = transition_search_next(strategy->outputs->splits, n_active, &visit);
    if (visit.commit == NO_POINT)
        return NO_POINT;
    worker->sample = visit.sample;
    return worker->commit = visit.commit;
}

static void record(void *self, const SearchRun *run)
{
    OutputStrategy *strategy = self;
    if (run->worker == NO_WORKER)
        return;
    OutputsWorker *worker = &strategy->workers[run->worker];
    if (worker->visiting)
        transition_search_drop(strategy->outputs->splits, worker->commit);
    worker->visiting = worker->sample = false;
    worker->commit = run->reading == READING_LAB_FAULT ? NO_POINT : run->point;
    if (worker->commit != strategy->shared_commit)
        return;
    /* An old end that cannot be tested compares nothing. */
    size_t newest = strategy->outputs->map->graph.new_end;
    if (run->reading == READING_UNTESTABLE && worker->commit != newest)
        strategy->shared_commit = newest;
    else
        worker->compared = true;
}

static bool is_finished(void *self)
{
    OutputSearch *outputs = ((OutputStrategy *)self)->outputs;
    if (output_search_has_given_up(outputs))
        return true;
    g_autoptr(GArray) unconfirmed = output_search_unconfirmed(outputs);
    Visit visit;
    if (!transition_search_next(outputs->splits, 1, &visit))
        return unconfirmed->len == 0;
    transition_search_drop(outputs->splits, visit.commit);
    return false;
}

static void strategy_free(void *self)
{
    g_free(((OutputStrategy *)self)->workers);
    g_free(self);
}

void outputs_strategy_start(OutputSearch *outputs, bool has_boards)
{
    Search *search = outputs->search;
    size_t n_workers = search->options.n_workers;
    OutputStrategy *strategy = g_new(OutputStrategy, 1);
    *strategy = (OutputStrategy){ outputs, g_new(OutputsWorker, n_workers), 0 };
    for (size_t i = 0; i < n_workers; i++)
        strategy->workers[i] =
            (OutputsWorker){ NO_POINT, .compared = !has_boards || n_workers == 1 };
    search->strategy = (Strategy){ strategy, next, record, is_finished, strategy_free };
}

bool outputs_strategy_is_sample(const OutputSearch *outputs, size_t worker, size_t commit)
{
    const OutputStrategy *strategy = outputs->search->strategy.self;
    return strategy->workers[worker].sample && strategy->workers[worker].commit == commit;
}
