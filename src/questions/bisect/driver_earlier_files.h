/* Starts a search from result files, such as a nightly job's, placed as `history` places them. */
#pragma once
#include "src/engine/session.h"
#include "src/model/map.h"

/* Appends an "earlier" record for each commit of the map that has results in those paths. */
bool bisect_add_earlier_files(const Session *session, const Map *map, char *const *paths,
                              json_t *records, GError **error);
