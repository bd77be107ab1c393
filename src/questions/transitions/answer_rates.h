/* What `transitions --rates` knows and answers, from its iterations alone. */
#pragma once
#include "src/questions/transitions/state_range.h"
#include "stats/search/changes/rates.h"

typedef struct {
    SearchRange *range;
    RateEvidence *evidence;
    json_t *targets; /* the pipeline's boards */
    size_t samples;
    uint64_t results; /* iterations that count toward --max-runs */
    SearchCost cost;
} RateSurvey;

/* `options` are the command's, and `settings` the report's. */
RateSurvey *rate_survey_new(const json_t *header, const json_t *options, const json_t *settings,
                            GError **error);
void rate_survey_free(RateSurvey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RateSurvey, rate_survey_free)

size_t rate_survey_board(const RateSurvey *survey, const char *name);

/* Reads "result", as bisect_result_name() gives it, and "retires" from the iteration's data. */
void rate_survey_add(RateSurvey *survey, const Iteration *iteration);
bool rate_survey_add_report(RateSurvey *survey, const Report *report, GError **error);

/* docs/transitions.md lists the keys. */
json_t *rates_answer(const Report *report, GError **error);
