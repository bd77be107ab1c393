#include "stats/search/survey.h"

#include <math.h>

typedef struct {
    const Search *search;
    uint64_t runs_each;
    size_t worker; /* NO_WORKER until one takes it on */
    uint64_t results[];
} Survey;

/* The turns go there and back, which cancels a steady drift. */
static size_t next_point(const Survey *survey)
{
    const Search *search = survey->search;
    uint64_t length = search_keeps_builds(search)
                          ? (uint64_t)ceil(sqrt((double)survey->runs_each) / 2)
                          : survey->runs_each;
    uint64_t fewest = UINT64_MAX;
    size_t best = NO_POINT;
    for (size_t point = 0;
         point < search->graph->n_points && point / SURVEY_GROUP <= best / SURVEY_GROUP; point++) {
        uint64_t turns = survey->results[point] / length;
        if (survey->results[point] >= survey->runs_each ||
            policy_is_untestable(search->policy, point))
            continue;
        if (turns < fewest || (turns == fewest && turns % 2)) {
            best = point;
            fewest = turns;
        }
    }
    return best;
}

static size_t next(void *self, SearchRun *idle)
{
    Survey *survey = self;
    survey->worker = survey->worker == NO_WORKER ? idle->worker : survey->worker;
    idle->clean_build = true;
    return idle->worker == survey->worker ? next_point(survey) : NO_POINT;
}

static void record(void *self, const SearchRun *run)
{
    Survey *survey = self;
    survey->results[run->point] += reading_is_result(run->reading);
    survey->worker = run->retires ? NO_WORKER : survey->worker;
}

static bool is_finished(void *self)
{
    return next_point(self) == NO_POINT;
}

static double worth_keeping(void *self, size_t point)
{
    return point / SURVEY_GROUP == next_point(self) / SURVEY_GROUP;
}

void survey_start(Search *search, uint64_t runs_each)
{
    Survey *survey = g_malloc0(sizeof *survey + search->graph->n_points * sizeof(uint64_t));
    *survey = (Survey){ search, runs_each, NO_WORKER };
    search->strategy =
        (Strategy){ survey, next, record, is_finished, g_free, .worth_keeping = worth_keeping };
}
