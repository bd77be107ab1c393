/* All that a search for changes of failure rate knows, from its iterations alone. */
#pragma once
#include "src/questions/transitions/state.h"
#include "stats/search/changes/rates.h"

typedef struct {
    SearchState *state;
    const Map *map;
    RateEvidence *evidence;
    json_t *targets; /* the pipeline's boards */
    size_t samples;
    BusyTimes *busy;
} RateSurvey;

/* `flags` are the command's, and `settings` the report's. Replays `report` unless it is NULL. */
RateSurvey *rate_survey_new(const json_t *header, const json_t *flags, const json_t *settings,
                            const SearchOptions *options, const Report *report, GError **error);
void rate_survey_free(RateSurvey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RateSurvey, rate_survey_free)
