/* A map as a report keeps it, in one of two forms. */
#pragma once
#include "src/base/json.h"
#include "src/model/map.h"

/* The whole graph: a "history" record, and "commits" records with rows of
 * [id, subject, weight, [parent...]]. */
json_t *map_to_records(const Map *map);
Map *map_from_records(const json_t *records, GError **error);

/* Only the points on its strands, as "commits", "trunk" and "branches" in a header. */
void map_to_header(const Map *map, json_t *header);
Map *map_from_header(const json_t *header, GError **error);

/* The "history" record that map_from_records() reads; NULL if there is none. */
const json_t *map_history_record(const json_t *records);
