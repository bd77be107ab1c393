#include "src/questions/transitions/driver.h"

#include "src/engine/search_driver.h"
#include "src/questions/transitions/driver_setup.h"
#include "src/questions/transitions/state_outputs_strategy.h"
#include "src/questions/transitions/state_rates.h"

#include <inttypes.h>

/* It has one of the two surveys. */
typedef struct {
    Session *session;
    Survey *outputs;
    RateSurvey *rates;
    SearchState *state;
} TransitionsDriver;

static void skip_unneeded_steps(Session *session)
{
    g_autoptr(json_t) skipped = json_copy(json_object_get(session->header, "unneeded"));
    json_array_extend(skipped, json_object_get(session->options, "skip"));
    g_strfreev(session->filter.skip);
    session->filter.skip = json_to_strv(skipped);
}

static SearchState *begin(void *self, Space *space, const SearchOptions *options, GError **error)
{
    TransitionsDriver *driver = self;
    Session *session = driver->session;
    if (!session->resumed && !transitions_prepare(session, space, error))
        return NULL;
    if (json_get_text(session->header, "build"))
        skip_unneeded_steps(session);
    if (json_get_bool(session->header, "rates"))
        driver->rates = rate_survey_new(session->header, session->options, session->settings,
                                        options, session->resumed, error);
    else
        driver->outputs = survey_new(session->header, session->options, session->settings, options,
                                     session->resumed, error);
    if (!(driver->rates || driver->outputs) || !session_begin(session, error))
        return NULL;
    for (size_t i = 0; driver->rates && i < driver->rates->evidence->question.n_boards; i++)
        rate_evidence_retire(driver->rates->evidence, i, false); /* each gets another chance */
    return driver->state = driver->rates ? driver->rates->state : driver->outputs->state;
}

/* Notes what the outputs will need to be read without this machine. */
static void annotate_outputs(void *self, size_t worker, const char *top, Iteration *iteration)
{
    const Survey *survey = ((TransitionsDriver *)self)->outputs;
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    json_object_set_new(iteration->data, "utc_offset",
                        json_integer(g_date_time_get_utc_offset(now) / G_TIME_SPAN_SECOND));
    if (top)
        json_object_set_new(iteration->data, "worktree", json_text(top));
    if (outputs_strategy_is_sample(survey, worker, map_find(survey->map, iteration->commit)))
        json_object_set_new(iteration->data, "sample", json_true());
}

static char *outputs_status(const Survey *survey)
{
    size_t n_states = 0;
    for (size_t i = 0; i < survey->channels->len; i++)
        n_states = MAX(n_states, channel_state_count(survey->channels->pdata[i]));
    return g_strdup_printf("%u of %zu commits visited, %zu distinct output%s", survey->visited->len,
                           survey->map->graph.n_points, n_states, plural_s(n_states));
}

static char *rates_status(const RateSurvey *survey)
{
    bool is_screened = rate_screening_is_done(survey->evidence, survey->samples);
    return g_strdup_printf("%" PRIu64 " runs at %u of %zu commits, %s",
                           search_runs(survey->state->search), survey->evidence->tried->len,
                           survey->evidence->question.n_commits,
                           is_screened ? "locating" : "screening");
}

static char *status(void *self)
{
    const TransitionsDriver *driver = self;
    size_t last = driver->state->search->last_point;
    g_autofree char *standing =
        driver->rates ? rates_status(driver->rates) : outputs_status(driver->outputs);
    if (last == NO_POINT)
        return g_steal_pointer(&standing);
    return g_strdup_printf("at %s; %s", point_label(driver->state->map->points[last].id).text,
                           standing);
}

LoopEnd transitions_run(Session *session, GError **error)
{
    TransitionsDriver driver = { .session = session };
    bool rates = json_get_bool(session->header, "rates");
    SearchQuestion question = {
        &driver, begin, rates ? NULL : annotate_outputs, .status = status,
        /* An incremental build is silent about the files that it does not compile. */
        .always_clean = json_get_text(session->header, "build") != NULL,
        /* A test command that a commit lacks is one more output. */
        .takes_missing_commands = !rates
    };
    LoopEnd end = search_drive(session, &question, error);
    g_clear_pointer(&driver.outputs, survey_free);
    g_clear_pointer(&driver.rates, rate_survey_free);
    return end;
}
