#include "src/questions/shared/levels/driver.h"

#include "reports/render/figure.h"
#include "src/base/console.h"
#include "src/base/error.h"
#include "src/questions/shared/hunks_offer.h"
#include "src/questions/shared/levels/driver_stages.h"
#include "src/questions/shared/levels/view.h"
#include "src/questions/shared/stored/earlier.h"
#include "src/questions/shared/tested.h"
#include "steps/measure.h"

typedef struct {
    Session *session;
    const json_t *given;
    MetricRequest request;
    SearchQuestion question;
    MetricSearch *first;
    MetricSearch *search; /* under way: the first, or one of the stages' */
    MetricStages stages;
    bool has_told_of_builds;
} MetricDriver;

/* The default of --smallest-change is for failure rates, so only one that was typed counts. */
static json_t *question_of(const MetricDriver *driver, const json_t *asked, uint64_t seed)
{
    const json_t *options = driver->session->options;
    json_t *smallest = json_object_get(driver->given, "smallest-change");
    return json_pack(
        "{ss sb sb sO? sb sf sO? sI sb sb sI}", "type", "question", "reuse",
        !json_get_bool(options, "no-reuse"), "revert", json_get_bool(options, "revert"), "case",
        json_object_get(options, "case"), "check_ends", json_get_bool(options, "check-ends"),
        "confidence", driver->request.confidence, "smallest_change",
        smallest ? smallest : json_object_get(asked, "smallest_change"), "samples",
        (json_int_t)driver->request.samples, "higher_is_better",
        json_get_bool(options, "higher-is-better"), "in_place", json_get_bool(options, "in-place"),
        "seed", asked ? json_get_int(asked, "seed") : (json_int_t)seed);
}

/* With --all, every commit is to run. */
static bool add_first_records(const MetricDriver *driver, Space *space, json_t *records,
                              GError **error)
{
    Session *session = driver->session;
    if (!driver->request.store_map(session, space, records, error))
        return false;
    g_autoptr(Map) map = metric_search_map(session->header, records, error);
    return map && (json_get_bool(session->options, "all") ||
                   earlier_add_runs(session, map, records, error));
}

/* The question is stored last, so a report that has one has its whole history. */
static SearchState *begin(void *self, Space *space, const SearchOptions *options, GError **error)
{
    MetricDriver *driver = self;
    Session *session = driver->session;
    const json_t *asked =
        session->resumed ? metric_search_question(session->resumed->records) : NULL;
    g_autoptr(json_t) added = json_array();
    if ((!asked && !add_first_records(driver, space, added, error)) ||
        !session_begin(session, error))
        return NULL;
    json_array_append_new(added, question_of(driver, asked, options->seed));
    for (size_t i = 0; i < json_array_size(added); i++)
        if (!journal_append_record(session->journal, json_array_get(added, i), error))
            return NULL;
    if (asked)
        json_array_extend(session->resumed->records, added);
    const json_t *records = asked ? session->resumed->records : added;
    driver->search = driver->first = metric_search_new(
        session->header, records, NULL, asked ? session->resumed : NULL, *options, error);
    if (!driver->search)
        return NULL;
    driver->stages = (MetricStages){ session, &driver->request, *options,
                                     .old_stages = metric_last_stage(records) };
    driver->question.takes_missing_commands = driver->first->walk;
    const Map *map = driver->search->common->map;
    console_say(CONSOLE_PROGRESS, "searching %s",
                plural(graph_candidates(&map->graph), map_noun(map)).text);
    return driver->search->common;
}

static bool observe(void *self, GError **error)
{
    MetricDriver *driver = self;
    if (!driver->search)
        return true;
    if (driver->search->choices)
        return fail(error,
                    "a search follows one number, and these steps have several benchmarks. Give "
                    "--metric one of %s, or STEP.%s for a whole step",
                    driver->search->choices, driver->search->common->metric);
    if (driver->search->strategy->only_clean && !driver->has_told_of_builds)
        console_notice(
            "clean and incremental builds seem to disagree, so the search goes on with clean ones");
    driver->has_told_of_builds = driver->search->strategy->only_clean;
    return true;
}

static bool follow_up(void *self, Space *space, LoopEnd end, SearchState **next, GError **error)
{
    MetricDriver *driver = self;
    if (driver->stages.revert || end != LOOP_DONE ||
        !search_is_finished(driver->search->common->search))
        return true;
    if (!metric_next_stage(&driver->stages, space, &driver->search, error))
        return false;
    *next = driver->search ? driver->search->common : driver->stages.revert;
    driver->question.takes_missing_commands = true;
    return true;
}

static bool count_hunks(void *self, Space *space, LoopEnd end G_GNUC_UNUSED, GError **error)
{
    const MetricDriver *driver = self;
    const MetricAnswer *answer = driver->stages.answer;
    if (!answer || metric_culprit(answer) == NO_POINT || !space->count_hunks)
        return true;
    const char *culprit = answer->map->points[metric_culprit(answer)].id;
    g_autoptr(json_t) record = hunks_offer_record(culprit, space->count_hunks(space, culprit));
    return journal_append_record(driver->session->journal, record, error);
}

static char *status(void *self)
{
    const MetricDriver *driver = self;
    if (!driver->search)
        return g_strdup("setting NEW against the revert of the culprit");
    const Map *inner = driver->stages.inner_map;
    return metric_search_status(driver->search, inner ? inner : driver->search->common->map);
}

int metric_search_show(const Report *report, const Args *args, GError **error)
{
    static const AnswerFormats formats = { metric_search_view, metric_answer_to_json,
                                           .has_page = true };
    g_autoptr(MetricAnswer) answer = metric_answer_read(report, error);
    if (!answer || !answer_write_tested(report, answer, &formats, args, error))
        return STATUS_ERROR;
    if (!answer->all_located || metric_walks_on(answer))
        return STATUS_UNTESTABLE;
    return answer->every_step || metric_finding(answer, 0)->status == LEVEL_FOUND ? STATUS_GOOD
                                                                                  : STATUS_BAD;
}

bool metric_search_check(const Session *session, const json_t *given, GError **error)
{
    if (json_object_get(given, "match"))
        return fail(error, "--match does not go with --metric: a failed run gives no value, "
                           "whatever its log says");
    const char *name = json_string_value(json_array_get(json_object_get(given, "metric"), 0));
    if (!name)
        return true;
    /* A star elsewhere may be part of a command that hyperfine timed. */
    if (g_str_equal(name, "*") || g_str_has_suffix(name, ":*"))
        return fail(error, "a search follows one number, not '%s'; `bisector run -n 1` lists them",
                    name);
    if (json_object_get(given, "case") && usage_kind(name) < USAGE_KINDS)
        return fail(error,
                    "--case says which failures count, and not what is measured: give --metric "
                    "STEP.%s, or time:CASE",
                    name);
    return pipeline_check_repeatable(session->pipeline, &session->filter, name, error);
}

int metric_search_run(Session *session, const Args *args, MetricRequest request, GError **error)
{
    if (!metric_search_check(session, args->given, error))
        return STATUS_ERROR;
    MetricDriver driver = { session, args->given, .request = request };
    driver.question = (SearchQuestion){ &driver,
                                        begin,
                                        .observe = observe,
                                        .status = status,
                                        .end = count_hunks,
                                        .follow_up = request.walk_on ? follow_up : NULL };
    LoopEnd end = search_drive(session, &driver.question, error);
    g_clear_pointer(&driver.first, metric_search_free);
    g_clear_pointer(&driver.stages.answer, metric_answer_free);
    g_autoptr(Report) report = end == LOOP_FAILED ? NULL : session_end(session, error);
    int exit_status = report ? metric_search_show(report, args, error) : STATUS_ERROR;
    if (end == LOOP_ABORTED)
        console_notice("the lab keeps failing, so the search has stopped");
    return end == LOOP_YIELDED && exit_status == STATUS_UNTESTABLE ? STATUS_YIELD : exit_status;
}
