/* The "submodule" records of a report. Each begins the search inside a submodule that a culprit
 * moves, or has the "problem" that prevents it. docs/ranges.md lists their keys. */
#pragma once
#include "src/base/json.h"
#include "src/model/map.h"

/* A new array of them, in order. A later try at one search takes the place of the earlier. */
json_t *inner_records(const json_t *records);

/* The place in such an array of the search with these keys; its size if there is none. */
size_t inner_find(const json_t *begun, const char *culprit, const char *base, const char *path);

/* The map of such a search, with the submodule's own ids in place of the commits that ran. */
Map *inner_own_map(const json_t *record, const Map *map, GError **error);

/* Whether the move takes that commit away, as when it goes back to an older one. */
static inline bool inner_is_dropped(const Map *map, size_t point)
{
    return graph_end_with(&map->graph, point) == map->graph.old_end;
}

/* The keys of an answer that say what was searched, with the outcome of a "problem". */
json_t *inner_record_to_json(const json_t *record);

/* Takes back the culprit of such an answer, since its change is unlike the outer one. */
void inner_write_other_change(json_t *answer);

/* Takes the array of a culprit's searches, and adds "inner" and "inner_searches" to an answer. */
void inner_write_json(json_t *searches, json_t *answer);
