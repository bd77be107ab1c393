/* Finds stored runs that a new search would otherwise have to repeat. */
#pragma once
#include "src/engine/session.h"
#include "src/model/map.h"

/* --earlier and --no-reuse. */
extern const Option earlier_flags[];

/* Refuses --earlier beside --no-reuse, --resume, or one of `others`, which ends with NULL. */
bool earlier_check_flags(const json_t *given, const char *const *others, GError **error);

/* Appends an "earlier" record for each report, commit and board with runs of this very pipeline on
 * a clean checkout, judged by this search's --case and --match. They come from the store and from
 * --earlier. It tells the user what it left out, and does nothing with --no-reuse. With
 * --metric, a record has "values" in place of counts. */
bool earlier_add_runs(const Session *session, const Map *map, json_t *records, GError **error);
