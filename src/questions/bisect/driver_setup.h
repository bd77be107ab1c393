/* The start and end of a command that runs `bisect`, by machine or by hand. */
#pragma once
#include "src/engine/search_driver.h"
#include "src/questions/bisect/state.h"

/* Begins the session, stores the map, earlier runs and question that the report still lacks, and
 * returns the search as it stands. The header is as ends.h describes it. */
Bisection *bisect_begin(Session *session, Space *space, size_t n_workers, GError **error);

/* Stores why the command stopped early, and more about the culprit. */
bool bisect_wrap_up(Session *session, Space *space, Bisection *bisection, BisectStop why,
                    GError **error);
