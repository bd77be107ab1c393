/* Runs from the store may come from a day when the rig was broken, or its settings were others. So
 * before an answer rests on them, fresh runs on each side of it must agree with them. */
#pragma once
#include "src/questions/bisect/state.h"

enum { AUDIT_MOST_RUNS = 20 }; /* on each side, while they agree */

typedef enum {
    AUDIT_PASSED,
    AUDIT_NEEDS_RUN,
    AUDIT_FAILED, /* a "distrust" record takes the earlier runs out of the search */
} Audit;

/* It passes while the search has no answer. With AUDIT_NEEDS_RUN, `commit` is the one to run. */
Audit bisect_audit(const Bisection *bisection, const CulpritAnswer *found, size_t *commit);
