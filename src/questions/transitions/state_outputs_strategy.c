#include "src/questions/transitions/state_outputs_strategy.h"

typedef struct {
    size_t commit; /* the one it has or is building; NO_POINT for none */
    bool visiting; /* it is the search's outstanding visit */
    bool sample;
    bool compared; /* it has run the commit on which boards are compared */
} OutputsWorker;

typedef struct {
    Survey *survey;
    OutputsWorker *workers;
    size_t shared_commit;
} Outputs;

static bool is_held(const Outputs *outputs, size_t commit)
{
    for (size_t i = 0; i < outputs->survey->state->search->options.n_workers; i++)
        if (outputs->workers[i].commit == commit)
            return true;
    return false;
}

/* A repeat goes to the worker that has the commit built, if there is one. */
static size_t choose_repeat(const Outputs *outputs, size_t built)
{
    if (built != NO_POINT && survey_would_repeat(outputs->survey, built))
        return built;
    g_autoptr(GArray) unconfirmed = survey_unconfirmed(outputs->survey);
    size_t chosen = NO_POINT;
    for (size_t i = 0; i < unconfirmed->len; i++) {
        size_t commit = g_array_index(unconfirmed, size_t, i);
        if (commit == built)
            return built;
        if (chosen == NO_POINT && !is_held(outputs, commit))
            chosen = commit;
    }
    return chosen;
}

static size_t next(void *self, const SearchRun *idle)
{
    Outputs *outputs = self;
    OutputsWorker *worker = &outputs->workers[idle->worker];
    const Search *search = outputs->survey->state->search;
    if (survey_is_hopeless(outputs->survey))
        return NO_POINT;
    /* Every board runs one commit, so that a board that differs is not taken for a change. */
    if (!worker->compared)
        return worker->commit = outputs->shared_commit;

    Visit visit = { choose_repeat(outputs, worker->commit), false };
    size_t n_active = MIN(search->options.n_at_once, search->options.n_workers - search->n_retired);
    if (visit.commit == NO_POINT)
        worker->visiting = transition_search_next(outputs->survey->search, n_active, &visit);
    if (visit.commit == NO_POINT)
        return NO_POINT;
    worker->sample = visit.sample;
    return worker->commit = visit.commit;
}

static void record(void *self, const SearchRun *run)
{
    Outputs *outputs = self;
    if (run->worker == NO_WORKER)
        return;
    OutputsWorker *worker = &outputs->workers[run->worker];
    if (worker->visiting)
        transition_search_drop(outputs->survey->search, worker->commit);
    worker->visiting = worker->sample = false;
    worker->commit = run->reading == READING_LAB_FAULT ? NO_POINT : run->point;
    if (worker->commit != outputs->shared_commit)
        return;
    /* An old end that cannot be tested compares nothing. */
    size_t newest = outputs->survey->map->graph.new_end;
    if (run->reading == READING_UNTESTABLE && worker->commit != newest)
        outputs->shared_commit = newest;
    else
        worker->compared = true;
}

static bool is_finished(void *self)
{
    Survey *survey = ((Outputs *)self)->survey;
    if (survey_is_hopeless(survey))
        return true;
    g_autoptr(GArray) unconfirmed = survey_unconfirmed(survey);
    Visit visit;
    if (!transition_search_next(survey->search, 1, &visit))
        return unconfirmed->len == 0;
    transition_search_drop(survey->search, visit.commit);
    return false;
}

static void outputs_free(void *self)
{
    g_free(((Outputs *)self)->workers);
    g_free(self);
}

void outputs_strategy_start(Survey *survey, bool has_boards)
{
    Search *search = survey->state->search;
    size_t n_workers = search->options.n_workers;
    Outputs *outputs = g_new(Outputs, 1);
    *outputs = (Outputs){ survey, g_new(OutputsWorker, n_workers), 0 };
    for (size_t i = 0; i < n_workers; i++)
        outputs->workers[i] =
            (OutputsWorker){ NO_POINT, .compared = !has_boards || n_workers == 1 };
    search->strategy = (Strategy){ outputs, next, record, is_finished, outputs_free };
}

bool outputs_strategy_is_sample(const Survey *survey, size_t worker, size_t commit)
{
    const Outputs *outputs = survey->state->search->strategy.self;
    return outputs->workers[worker].sample && outputs->workers[worker].commit == commit;
}
