/* Picks the logs that a bisection's answer shows. */
#pragma once
#include "src/questions/bisect/state.h"

/* Sets "failing_log", and "obstacle_log" for what keeps the search from an answer. */
bool bisect_add_logs(json_t *answer, const Report *report, const Bisection *bisection,
                     const CulpritAnswer *found, GError **error);
