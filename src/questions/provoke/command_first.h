/* --provoke: a search between two ends first looks for a condition, in a report of its own. */
#pragma once
#include "src/cli/command.h"
#include "src/engine/session.h"
#include "src/model/condition.h"
#include "src/questions/provoke/driver_catalogue.h"

/* A search lists these, `catalogue_flags` and `condition_flags`. */
extern const Option provoke_flags[];

/* Call it on a session that is open and has not begun. With --provoke, it gives the session the
 * condition that it finds, in at most `most_runs`. It returns STATUS_GOOD if the search should go
 * on, and otherwise the status to exit with. */
int provoke_first(Session *search, const Args *args, uint64_t most_runs, GError **error);
