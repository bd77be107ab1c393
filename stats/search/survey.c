#include "stats/search/survey.h"

typedef struct {
    const Search *search;
    uint64_t runs_each;
    size_t worker; /* NO_WORKER until one takes it on */
    uint64_t results[];
} Survey;

static size_t first_lacking(const Survey *survey)
{
    for (size_t point = 0; point < survey->search->graph->n_points; point++)
        if (survey->results[point] < survey->runs_each &&
            !policy_is_untestable(survey->search->policy, point))
            return point;
    return NO_POINT;
}

static size_t next(void *self, SearchRun *idle)
{
    Survey *survey = self;
    survey->worker = survey->worker == NO_WORKER ? idle->worker : survey->worker;
    idle->clean_build = true;
    return idle->worker == survey->worker ? first_lacking(survey) : NO_POINT;
}

static void record(void *self, const SearchRun *run)
{
    Survey *survey = self;
    survey->results[run->point] += reading_is_result(run->reading);
    survey->worker = run->retires ? NO_WORKER : survey->worker;
}

static bool is_finished(void *self)
{
    return first_lacking(self) == NO_POINT;
}

static double worth_keeping(void *self, size_t point)
{
    return point == first_lacking(self);
}

void survey_start(Search *search, uint64_t runs_each)
{
    Survey *survey = g_malloc0(sizeof *survey + search->graph->n_points * sizeof(uint64_t));
    *survey = (Survey){ search, runs_each, NO_WORKER };
    search->strategy =
        (Strategy){ survey, next, record, is_finished, g_free, .worth_keeping = worth_keeping };
}
