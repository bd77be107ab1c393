#include "src/questions/compare/state.h"

#include "reports/file/record.h"
#include "src/base/error.h"
#include "stats/search/survey.h"

void compare_state_label(const Blocks *blocks, size_t worker, int side, Iteration *iteration)
{
    BlockRound round = blocks_round(blocks, worker, side);
    json_t *label = json_object();
    json_set_count(label, "number", round.number);
    json_set_count(label, "worker", worker);
    json_set_count(label, "size", round.size);
    json_set_count(label, "later", round.later[0] + round.later[1]);
    json_set_count(label, "later_new", round.later[1]);
    json_object_set_new(iteration->data, "round", label);
}

typedef struct {
    const Map *map;
    Blocks *blocks;
} RoundReader;

static uint64_t count_in(const json_t *label, const char *key)
{
    return CLAMP(json_get_int(label, key), 0, SPAN_NUMBER_LIMIT);
}

static bool restore_round(const Iteration *like, const Spans *numbers, void *context,
                          GError **error G_GNUC_UNUSED)
{
    const RoundReader *reader = context;
    const json_t *label = json_object_get(like->data, "round");
    size_t side = map_find(reader->map, like->commit);
    uint64_t later = count_in(label, "later"), later_new = MIN(later, count_in(label, "later_new"));
    BlockRound round = { count_in(label, "number"),
                         count_in(label, "size"),
                         { later - later_new, later_new } };
    bool is_result =
        iteration_verdict(like, NULL) <= VERDICT_BAD && !json_object_get(like->data, "result");
    if (side != NO_POINT)
        blocks_restore(reader->blocks, count_in(label, "worker"), round, (int)side,
                       is_result ? spans_count(numbers) : 0);
    return true;
}

SearchState *compare_state_new(const json_t *header, const json_t *flags, const Report *report,
                               const SearchOptions *options, Blocks **blocks, GError **error)
{
    g_autoptr(Map) map = map_new();
    map->graph.new_end = 1;
    if (!map_add(map, (MapPoint){ json_get_text(header, "old"), .subject = "" }, 0, NULL, 0) ||
        !map_add(map, (MapPoint){ json_get_text(header, "new"), .subject = "" }, 1, NULL, 0)) {
        return fail_null(error, "the report does not name two revisions");
    }
    g_autoptr(SearchState) state =
        search_state_new(g_steal_pointer(&map), options,
                         report ? json_object_get(report->settings, "targets") : NULL);
    state->takes_dirty = true;
    Blocks *strategy = blocks_strategy_new(state->search, json_get_int(flags, "iterations"),
                                           json_get_int(flags, "block"));
    if (blocks)
        *blocks = strategy;
    if (report && !search_state_replay(state, report, error))
        return NULL;
    if (report && blocks &&
        !report_each_batch(report, restore_round, &(RoundReader){ state->map, strategy }, error))
        return NULL;
    return g_steal_pointer(&state);
}

const json_t *compare_neighbours_record(const Report *report)
{
    for (size_t i = json_array_size(report->records); i-- > 0;)
        if (record_is(json_array_get(report->records, i), "neighbours"))
            return json_array_get(report->records, i);
    return NULL;
}

SearchState *compare_neighbours_state(const json_t *record, const Report *report,
                                      const SearchOptions *options, GError **error)
{
    g_auto(GStrv) ids = json_to_strv(json_object_get(record, "commits"));
    g_autoptr(Map) map = map_new();
    for (char **id = ids; *id; id++)
        map_add(map, (MapPoint){ *id, .subject = "" }, 1, NULL, 0);
    map->graph.new_end = 1;
    g_autoptr(SearchState) state = search_state_new(g_steal_pointer(&map), options,
                                                    json_object_get(report->settings, "targets"));
    state->stage = json_get_int(record, "stage");
    survey_start(state->search, json_get_int(record, "runs"));
    return search_state_replay(state, report, error) ? g_steal_pointer(&state) : NULL;
}
