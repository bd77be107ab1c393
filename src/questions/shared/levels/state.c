#include "src/questions/shared/levels/state.h"

#include "reports/file/map_codec.h"
#include "reports/file/record.h"
#include "src/base/error.h"
#include "src/model/metric.h"

const json_t *metric_search_question(const json_t *records)
{
    for (size_t i = json_array_size(records); i-- > 0;)
        if (record_is(json_array_get(records, i), "question"))
            return json_array_get(records, i);
    return NULL;
}

uint64_t metric_last_stage(const json_t *records)
{
    json_int_t last = 0;
    for (size_t i = 0; i < json_array_size(records); i++)
        last = MAX(last, json_get_int(json_array_get(records, i), "stage"));
    return last;
}

static char *list_benchmarks(const Iteration *iteration, const char *metric)
{
    enum { LISTED = 20 };
    g_autoptr(GPtrArray) steps = iteration_steps(iteration, NULL);
    g_autoptr(GArray) all = metric_benchmarks(steps, metric);
    if (measurements_size(all) < 2)
        return NULL;
    GString *list = g_string_new(NULL);
    for (size_t i = 0; i < MIN(all->len, LISTED); i++)
        g_string_append_printf(list, "%s'%s'", i ? ", " : "", measurement_at(all, i)->name);
    g_string_append(list, all->len > LISTED ? " and more" : "");
    return g_string_free(list, false);
}

static bool learn(void *self, const Iteration *iteration, const SearchRun *run, GError **error)
{
    MetricSearch *search = self;
    const SearchState *state = search->common;
    Reading result;
    if (run->reading != READING_SET_ASIDE)
        return true;
    if (!criteria_judge(&state->criteria, iteration, &result, error))
        return false;
    if (result == READING_FAIL) {
        search->lacking[run->point].failed++;
        return true;
    }
    const char *why = iteration_metric_despite_cases(iteration, state->metric).why;
    search->lacking[run->point].missing++;
    search->why_missing =
        why ? why : "it is of another unit or kind than before, or beyond 1e100 or 1e-100";
    if (!state->unit && !search->choices)
        search->choices = list_benchmarks(iteration, state->metric);
    return true;
}

static bool is_sound(const Map *map, const LevelOptions *levels, const SearchOptions *options)
{
    const Graph *graph = &map->graph;
    return levels->confidence > 0.5 && levels->confidence < 1 && levels->smallest_change >= 0 &&
           levels->smallest_change < 1 && !(options->switch_cost < 0) &&
           !(options->flash_cost < 0) &&
           (!levels->every_step ||
            (graph->new_end > 0 && graph->old_end == 0 && graph->new_end + 1 == graph->n_points));
}

MetricSearch *metric_search_new(const json_t *header, const json_t *records, const json_t *inner,
                                const Report *report, SearchOptions options, GError **error)
{
    const json_t *question = metric_search_question(records);
    const json_t *history = map_history_record(records);
    uint64_t stage = json_get_int(inner ? inner : history, "stage");
    const char *metric = json_string_value(json_array_get(json_object_get(header, "metric"), 0));
    LevelOptions levels = { json_get_number(question, "confidence"),
                            json_get_number(inner ? inner : question, "smallest_change"),
                            .every_step =
                                g_strcmp0(json_get_text(header, "kind"), "transitions") == 0,
                            .checks_ends = json_get_bool(question, "check_ends") };
    g_autoptr(Map) map =
        levels.every_step
            ? map_from_header(header, error)
            : map_from_records(inner ? json_object_get(inner, "map") : records, error);
    if (!map)
        return NULL;
    if (!metric || !is_sound(map, &levels, &options))
        return fail_null(error, "its question is missing or damaged");
    levels.samples = MIN((size_t)json_get_int(question, "samples"), map->graph.n_points);
    json_t *walk = inner ? NULL : json_object_get(history, "walk");
    if (walk && !json_get_bool(walk, "last")) /* ends that agree only send it further back */
        levels.samples = 0;
    options.seed = json_get_int(question, "seed") + (stage << 32);

    g_autoptr(MetricSearch) search = g_new(MetricSearch, 1);
    *search = (MetricSearch){ .higher_is_better = json_get_bool(question, "higher_is_better"),
                              .in_place = json_get_bool(question, "in_place"),
                              .lacking = g_new0(RunsWithoutValue, map->graph.n_points),
                              .walk = json_incref(walk) };
    search->common = search_state_new(g_steal_pointer(&map), &options, NULL);
    search->common->metric = g_intern_string(metric);
    search->common->stage = stage;
    if (json_get_text(question, "case"))
        search_state_set_criteria(search->common, json_get_text(question, "case"), NULL, NULL);
    search->common->learn = learn;
    search->common->self = search;
    search->strategy = level_strategy_new(search->common->search, &levels);
    search_state_skip(search->common, json_object_get(history, "skip"));
    return !report || search_state_replay_stage(search->common, report, error)
               ? g_steal_pointer(&search)
               : NULL;
}

void metric_search_free(MetricSearch *search)
{
    search_state_free(search->common);
    json_decref(search->walk);
    g_free(search->lacking);
    g_free(search->choices);
    g_free(search);
}
