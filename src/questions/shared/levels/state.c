#include "src/questions/shared/levels/state.h"

#include "reports/file/map_codec.h"
#include "reports/file/record.h"
#include "src/base/error.h"
#include "src/model/metric.h"

static json_t *latest_record(const json_t *records, const char *type)
{
    for (size_t i = json_array_size(records); i-- > 0;)
        if (record_is(json_array_get(records, i), type))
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

const json_t *metric_search_question(const json_t *records)
{
    return latest_record(records, "question");
}

static bool wants_every_step(const json_t *header)
{
    return g_strcmp0(json_get_text(header, "kind"), "transitions") == 0;
}

Map *metric_search_map(const json_t *header, const json_t *records, GError **error)
{
    return wants_every_step(header) ? map_from_header(header, error)
                                    : map_from_records(records, error);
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

static SearchState *state_for(Map *map, const SearchOptions *options, const char *metric,
                              const char *case_glob)
{
    SearchState *state = search_state_new(map, options, NULL);
    state->metric = g_intern_string(metric);
    if (case_glob)
        search_state_set_criteria(state, case_glob, NULL, NULL);
    return state;
}

static void add_values(GArray *runs, SearchRun run, const json_t *values, size_t most)
{
    for (size_t i = 0; run.point != NO_POINT && i < MIN(json_array_size(values), most); i++) {
        run.value = json_number_value(json_array_get(values, i));
        run.times.arrival = i ? ARRIVAL_STAYED : ARRIVAL_MOVED;
        if (search_takes_value(run.value))
            g_array_append_val(runs, run);
    }
}

/* By report and board, a list of its "earlier" records. */
static json_t *group_earlier(const json_t *records)
{
    json_t *groups = json_object(), *record;
    size_t i;
    json_array_foreach (records, i, record) {
        if (!record_is(record, "earlier"))
            continue;
        g_autofree char *key = g_strjoin("\n", json_get_text_or(record, "report", ""),
                                         json_get_text_or(record, "target", ""), NULL);
        json_append_at(groups, key, json_incref(record));
    }
    return groups;
}

/* With noise, a report of one commit has no difference to tell, and many would slow the search. */
static void add_earlier_values(MetricSearch *search, const json_t *records)
{
    enum { MOST_COMMITS = 60, MOST_VALUES = 2000 };
    LevelEarlier *earlier = &search->strategy->earlier;
    g_autoptr(json_t) groups = group_earlier(records);
    size_t commits = 0, i;
    const char *key;
    json_t *group, *record;
    json_object_foreach (groups, key, group) {
        size_t count = json_array_size(group);
        bool serves_all =
            count > 1 && commits + count <= MOST_COMMITS && earlier->runs->len < MOST_VALUES;
        commits += serves_all ? count : 0;
        SearchRun run = { NO_WORKER, .is_stored = true,
                          .board = search_state_board(search->common, serves_all ? key : "\n") };
        json_array_foreach (group, i, record) {
            run.point = map_find(search->common->map, json_get_text(record, "commit"));
            add_values(serves_all ? earlier->runs : earlier->exact_runs, run,
                       json_object_get(record, "values"), serves_all ? MOST_VALUES : 1);
        }
    }
}

static bool read_revert(MetricSearch *search, json_t *record, uint64_t max_runs,
                        const Report *report, GError **error)
{
    RevertCheck *revert = &search->revert;

    revert->record = json_incref(record);
    uint64_t stage = json_get_int(record, "stage");
    ReversalLevels levels = { json_get_number(record, "at_new"), json_get_number(record, "step"),
                              json_get_number(record, "noise"), json_get_number(record, "layout") };
    Map *map = stage && levels.step != 0 ? revert_map(record) : NULL;
    if (!map)
        return true;
    const SearchState *first = search->common;
    SearchOptions options = first->search->options;
    options.seed += stage << 32;
    options.max_runs = max_runs;
    revert->state = state_for(map, &options, first->metric, first->criteria.case_glob);
    revert->state->stage = stage;
    revert->strategy = reversal_new_for_levels(revert->state->search, levels,
                                               search->strategy->context.options.confidence);
    return !report || search_state_replay_stage(revert->state, report, error);
}

const RevertCheck *metric_search_revert(const MetricSearch *search, size_t culprit)
{
    const char *id = json_get_text(search->revert.record, "culprit");
    return map_find(search->common->map, id) == culprit ? &search->revert : NULL;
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
                            .every_step = wants_every_step(header),
                            .checks_ends = json_get_bool(question, "check_ends") };
    g_autoptr(Map) map =
        metric_search_map(header, inner ? json_object_get(inner, "map") : records, error);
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
                              .wants_revert = json_get_bool(question, "revert") && !inner,
                              .walk = json_incref(walk),
                              .lacking = g_new0(RunsWithoutValue, map->graph.n_points) };
    search->common =
        state_for(g_steal_pointer(&map), &options, metric, json_get_text(question, "case"));
    search->common->stage = stage;
    search->common->learn = learn;
    search->common->self = search;
    search->strategy = level_strategy_new(search->common->search, &levels);
    search_state_skip(search->common, json_object_get(history, "skip"));
    if (json_get_bool(question, "reuse") && !inner)
        add_earlier_values(search, records);
    if (report && !search_state_replay_stage(search->common, report, error))
        return NULL;
    json_t *revert = inner ? NULL : latest_record(records, "revert");
    return !revert || read_revert(search, revert, options.max_runs, report, error)
               ? g_steal_pointer(&search)
               : NULL;
}

void metric_search_free(MetricSearch *search)
{
    search_state_free(search->common);
    json_decref(search->walk);
    revert_check_clear(&search->revert);
    g_free(search->lacking);
    g_free(search->choices);
    g_free(search);
}
