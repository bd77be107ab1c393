#include "src/questions/transitions/state_rates.h"

#include "src/base/error.h"

static bool learn(void *self, const Iteration *iteration, const SearchRun *run,
                  GError **error G_GNUC_UNUSED)
{
    busy_times_add(((RateSurvey *)self)->busy, iteration, run);
    return true;
}

RateSurvey *rate_survey_new(const json_t *header, const json_t *flags, const json_t *settings,
                            const SearchOptions *options, const Report *report, GError **error)
{
    json_t *targets = json_object_get(settings, "targets");
    RateQuestion question = { .n_boards = MAX(json_array_size(targets), 1),
                              .alpha = json_get_number(flags, "alpha"),
                              .smallest_change = json_get_number(flags, "smallest-change") };
    if (!(question.smallest_change >= 0.01 && question.smallest_change <= 1)) {
        error_set(error, "--smallest-change: expected from 1%% to 100%%");
        return NULL;
    }
    SearchState *state = transitions_state_new(header, settings, options, error);
    if (!state)
        return NULL;
    question.n_commits = state->map->graph.new_end + 1;
    size_t samples = json_object_get(flags, "sample") ? (size_t)json_get_int(flags, "sample")
                                                      : RATE_DEFAULT_SAMPLES;
    g_autoptr(RateSurvey) survey = g_new(RateSurvey, 1);
    *survey = (RateSurvey){ state,
                            state->map,
                            rate_evidence_new(&question),
                            json_incref(targets),
                            json_get_bool(flags, "all") ? question.n_commits : samples,
                            busy_times_new() };
    rate_strategy_start(state->search, survey->evidence, survey->samples);
    state->learn = learn;
    state->self = survey;
    if (!search_state_set_criteria(state, json_get_text(header, "case"),
                                   json_get_text(header, "match"), error) ||
        (report && !search_state_replay(state, report, error)))
        return NULL;
    return g_steal_pointer(&survey);
}

void rate_survey_free(RateSurvey *survey)
{
    search_state_free(survey->state);
    rate_evidence_free(survey->evidence);
    json_decref(survey->targets);
    g_array_unref(survey->busy);
    g_free(survey);
}
