/* Runs from the store may come from a day when the rig was broken, or its settings were others. So
 * before an answer rests on them, fresh runs on each side of it must agree with them. */
#pragma once
#include "stats/search/culprit/culprit.h"

enum { AUDIT_MOST_RUNS = 20 }; /* on each side, while they agree */

typedef enum {
    AUDIT_PASSED,
    AUDIT_NEEDS_RUN,
    AUDIT_FAILED,
} Audit;

/* `earlier` is by commit. While the search has no answer, only a plain contradiction fails it. On
 * entry `commit` is the one that ran last, and with AUDIT_NEEDS_RUN it becomes the one to run. */
Audit culprit_audit(const Graph *graph, const Counts *earlier, const CulpritAnswer *found,
                    size_t *commit);
