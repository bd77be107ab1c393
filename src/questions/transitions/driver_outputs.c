/* The plan that follows changes of output. */
#include "src/questions/transitions/driver_plan.h"

#include "src/base/text.h"
#include "src/engine/loop.h"
#include "src/questions/transitions/state_outputs.h"

typedef struct {
    size_t commit; /* the one it has or is building; NO_COMMIT for none */
    bool visiting; /* it is the search's outstanding visit */
    bool compared; /* it has run the commit on which boards are compared */
} Seat;

typedef struct {
    Survey *survey;
    Seat *seats;
    size_t n_seats, n_jobs, n_retired;
    size_t shared_commit;
} Outputs;

static bool is_held(const Outputs *outputs, size_t commit)
{
    for (size_t i = 0; i < outputs->n_seats; i++)
        if (outputs->seats[i].commit == commit)
            return true;
    return false;
}

/* A repeat goes to the worker that has the commit built, if there is one. */
static size_t choose_repeat(const Outputs *outputs, size_t built)
{
    if (built != NO_COMMIT && survey_would_repeat(outputs->survey, built))
        return built;
    g_autoptr(GArray) unconfirmed = survey_unconfirmed(outputs->survey);
    size_t chosen = NO_COMMIT;
    for (size_t i = 0; i < unconfirmed->len; i++) {
        size_t commit = g_array_index(unconfirmed, size_t, i);
        if (commit == built)
            return built;
        if (chosen == NO_COMMIT && !is_held(outputs, commit))
            chosen = commit;
    }
    return chosen;
}

static size_t choose(void *self, const Worker *worker, json_t *data)
{
    Outputs *outputs = self;
    Seat *seat = &outputs->seats[worker->index];
    TransitionSearch *search = outputs->survey->search;
    if (survey_is_hopeless(outputs->survey))
        return NO_COMMIT;
    /* Every board runs one commit, so that a board that differs is not taken for a change. */
    if (worker->target && !seat->compared)
        return seat->commit = outputs->shared_commit;

    Visit visit = { choose_repeat(outputs, seat->commit), false };
    size_t n_workers = MIN(outputs->n_jobs, outputs->n_seats - outputs->n_retired);
    if (visit.commit == NO_COMMIT)
        seat->visiting = transition_search_next(search, n_workers, &visit);
    if (visit.commit == NO_COMMIT)
        return NO_COMMIT;
    if (visit.sample)
        json_object_set_new(data, "sample", json_true());
    if (outputs->survey->commits[visit.commit].last_build_failed)
        json_object_set_new(data, "clean", json_true());
    return seat->commit = visit.commit;
}

static void note_comparison(Outputs *outputs, Seat *seat, const Iteration *iteration)
{
    size_t newest = outputs->survey->range->n_trunk - 1;
    if (seat->commit != outputs->shared_commit)
        return;
    /* An old end that cannot be tested compares nothing. */
    if (iteration_verdict(iteration, NULL) >= VERDICT_UNTESTABLE && seat->commit != newest)
        outputs->shared_commit = newest;
    else
        seat->compared = true;
}

static bool learn(void *self, const Worker *worker, const Iteration *iteration, GError **error)
{
    Outputs *outputs = self;
    Seat *seat = &outputs->seats[worker->index];
    if (seat->visiting)
        transition_search_drop(outputs->survey->search, seat->commit);
    seat->visiting = false;
    seat->commit = search_iteration_counts(iteration)
                       ? search_range_find(outputs->survey->range, iteration->commit)
                       : NO_COMMIT;
    note_comparison(outputs, seat, iteration);
    outputs->n_retired += json_get_bool(iteration->data, "retires");
    return survey_add(outputs->survey, iteration, error) && survey_settle(outputs->survey, error);
}

static char *status(void *self)
{
    const Survey *survey = ((Outputs *)self)->survey;
    size_t n_states = 0;
    for (size_t i = 0; i < survey->channels->len; i++)
        n_states = MAX(n_states, channel_state_count(survey->channels->pdata[i]));
    return g_strdup_printf("%u of %zu commits visited, %zu distinct output%s", survey->visited->len,
                           survey->range->n_commits, n_states, plural_s(n_states));
}

static void outputs_free(void *self)
{
    survey_free(((Outputs *)self)->survey);
    g_free(((Outputs *)self)->seats);
    g_free(self);
}

bool plan_outputs(const Session *session, size_t n_places, TransitionsPlan *plan, GError **error)
{
    g_autoptr(Survey) survey = survey_new(session->header, session->options, error);
    if (!survey || (session->resumed && !survey_add_report(survey, session->resumed, error)) ||
        !survey_settle(survey, error))
        return false;
    Outputs *outputs = g_new(Outputs, 1);
    *outputs = (Outputs){ g_steal_pointer(&survey), g_new(Seat, n_places), n_places,
                          .n_jobs = loop_worker_count(session) };
    for (size_t i = 0; i < n_places; i++)
        outputs->seats[i] = (Seat){ NO_COMMIT, .compared = n_places == 1 };
    *plan = (TransitionsPlan){ outputs,
                               outputs->survey->range,
                               choose,
                               .learn = learn,
                               .status = status,
                               .free = outputs_free,
                               .takes_missing_commands = true };
    return true;
}
