/* The start and end of a sitting of `bisect`, by machine or by hand. */
#pragma once
#include "src/engine/session.h"
#include "src/questions/bisect/state.h"

/* Begins the session, stores the history, earlier runs and question that the report still lacks,
 * and returns the search as it stands. The header has "old" and "new" (ids), and "names". */
Bisection *bisect_begin(Session *session, size_t n_workers, GError **error);

/* Takes the earlier runs out of the report's search, and returns the search as it then stands. */
Bisection *bisect_distrust_earlier(Session *session, size_t n_workers, GError **error);

/* Stores why the sitting ended early (`reason` may be NULL), and more about the likeliest commit.
 */
bool bisect_wrap_up(Session *session, Bisection *bisection, const char *reason, GError **error);
