#include "src/questions/compare/state.h"

#include "src/base/error.h"

SearchState *compare_state_new(const json_t *header, const json_t *flags, const Report *report,
                               const SearchOptions *options, const Blocks **blocks, GError **error)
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
    const Blocks *strategy = blocks_strategy_new(state->search, json_get_int(flags, "iterations"),
                                                 json_get_int(flags, "block"));
    if (blocks)
        *blocks = strategy;
    return !report || search_state_replay(state, report, error) ? g_steal_pointer(&state) : NULL;
}
