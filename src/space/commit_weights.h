/* Reads a bisection's commits from the repository, and weighs them as the flags ask. */
#pragma once
#include "src/engine/session.h"

/* An array of the "history" and "commits" records of src/questions/bisect/state_history.h. */
json_t *bisect_range_records(const Session *session, GError **error);
