/* Finds runs in the store that a new bisection would otherwise have to repeat. */
#pragma once
#include "src/engine/session.h"
#include "src/model/map.h"

/* `records` hold the history. Appends an "earlier" record for each report, commit and board with
 * runs of this very pipeline on a clean checkout, judged by this search's --case and --match. */
bool bisect_add_earlier(const Session *session, const Map *map, json_t *records, GError **error);
