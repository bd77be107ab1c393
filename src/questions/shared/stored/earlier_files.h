/* Starts a search from result files, such as a nightly job's, placed as `history` places them. */
#pragma once
#include "src/engine/session.h"
#include "src/model/map.h"

/* Appends an "earlier" record for each result file in those paths that is of a commit of the map,
 * unless it lies beside a report that `records` have that commit from. If the files cannot stand
 * for this search's runs, that is an error, or with `are_optional` a notice. */
bool earlier_add_files(const Session *session, const Map *map, char *const *paths,
                       bool are_optional, json_t *records, GError **error);
