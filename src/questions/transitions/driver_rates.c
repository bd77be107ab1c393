/* The plan that follows changes of failure rate. */
#include "src/questions/transitions/driver_plan.h"

#include "reports/count/judge.h"
#include "src/base/text.h"
#include "src/questions/transitions/answer_rates.h"

#include <inttypes.h>

typedef struct {
    RateSurvey *survey;
    RateSearch *search;
    Criteria criteria;
    const json_t *switch_cost; /* NULL: measure it */
    uint64_t budget, running;
    GHashTable *doubted; /* interned ids of the commits whose last run was a failed build */
} Rates;

static double switch_cost(const Rates *rates)
{
    const SearchCost *cost = &rates->survey->cost;
    if (rates->switch_cost || cost->builds == 0)
        return json_number_value(rates->switch_cost);
    double build = cost->build_seconds / (double)cost->builds;
    return build / MAX((cost->seconds - cost->build_seconds) / (double)cost->runs, 1e-4);
}

static size_t choose(void *self, const Worker *worker, json_t *data)
{
    Rates *rates = self;
    if (rates->survey->results + rates->running >= rates->budget)
        return NO_COMMIT;
    rate_search_set_switch_cost(rates->search, switch_cost(rates));
    size_t commit = rate_search_next(rates->search, worker->index,
                                     rate_survey_board(rates->survey, worker->target),
                                     search_range_find(rates->survey->range, worker->commit));
    if (commit == NO_COMMIT)
        return commit;
    rates->running++;
    if (g_hash_table_contains(rates->doubted,
                              g_intern_string(search_range_id(rates->survey->range, commit))))
        json_object_set_new(data, "clean", json_true());
    return commit;
}

/* Builds fail by chance, or on another commit's products, so only a clean second try counts. */
static bool is_first_failed_build(Rates *rates, const Iteration *iteration)
{
    if (iteration_verdict(iteration, NULL) != VERDICT_UNTESTABLE ||
        search_iteration_tested(iteration)) {
        g_hash_table_remove(rates->doubted, iteration->commit);
        return false;
    }
    g_hash_table_add(rates->doubted, (void *)iteration->commit);
    return !json_get_bool(iteration->data, "clean");
}

static bool judge(void *self, Iteration *iteration, GError **error)
{
    CulpritOutcome result = CULPRIT_UNTESTABLE;
    if (is_first_failed_build(self, iteration))
        result = CULPRIT_LOST;
    else if (!json_get_bool(iteration->data, "commit_aborts") &&
             !bisect_judge(&((Rates *)self)->criteria, iteration, &result, error))
        return false;
    json_object_set_new(iteration->data, "result", json_string(bisect_result_name(result)));
    return true;
}

static bool learn(void *self, const Worker *worker, const Iteration *iteration,
                  G_GNUC_UNUSED GError **error)
{
    Rates *rates = self;
    rates->running--;
    rate_survey_add(rates->survey, iteration);
    if (search_iteration_counts(iteration))
        rate_search_finish(rates->search, worker->index);
    else
        rate_search_drop(rates->search, worker->index);
    return true;
}

static char *status(void *self)
{
    const RateSurvey *survey = ((Rates *)self)->survey;
    return g_strdup_printf("%" PRIu64 " runs at %u of %zu commits, %s", survey->results,
                           survey->evidence->tried->len, survey->range->n_trunk,
                           rate_screening_is_done(survey->evidence, survey->samples) ? "locating"
                                                                                     : "screening");
}

static void rates_free(void *self)
{
    Rates *rates = self;
    rate_search_free(rates->search);
    g_hash_table_unref(rates->doubted);
    rate_survey_free(rates->survey);
    g_clear_pointer(&rates->criteria.signature, g_regex_unref);
    g_free(rates);
}

bool plan_rates(const Session *session, size_t n_places, TransitionsPlan *plan, GError **error)
{
    const json_t *options = session->options;
    g_autoptr(RateSurvey) survey =
        rate_survey_new(session->header, options, session->settings, error);
    if (!survey || (session->resumed && !rate_survey_add_report(survey, session->resumed, error)))
        return false;
    const char *match = json_get_text(session->header, "match");
    GRegex *signature = match ? regex_compile(match, error) : NULL;
    if (match && !signature)
        return false;
    for (size_t board = 0; board < survey->evidence->question.n_boards; board++)
        rate_evidence_retire(survey->evidence, board, false); /* each gets another chance */

    Rates *rates = g_new(Rates, 1);
    RateOptions search = { .n_workers = n_places, .samples = survey->samples };
    *rates = (Rates){ .search = rate_search_new(survey->evidence, &search),
                      .criteria = { json_get_text(session->header, "case"), signature },
                      .switch_cost = json_object_get(options, "switch-cost"),
                      .budget = json_get_limit(options, "max-runs"),
                      .doubted = g_hash_table_new(NULL, NULL) };
    rates->survey = g_steal_pointer(&survey);
    *plan = (TransitionsPlan){ rates,  rates->survey->range, choose, judge, learn,
                               status, .free = rates_free };
    return true;
}
