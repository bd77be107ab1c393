/* What the runs show of the rig and the builds. */
#pragma once
#include "stats/search/culprit/culprit.h"

/* RUNS is an array of SearchRun, in order. */

/* Whether some commit fails at another rate on clean builds than on incremental ones. It takes the
 * rig to be calm, so this is only a hint. */
bool culprit_builds_seem_to_differ(const GArray *runs);

/* RIG_CALM unless the runs make another kind of rig likely. */
RigKind culprit_rig_kind(const CulpritAnswer *found);

/* The moment at which the rig's own failures changed most. */
typedef struct {
    uint64_t number; /* of the first iteration after it; 0 if no moment stands out */
    bool got_worse;
    bool is_outage; /* the share of runs that pass is less than half as large on the worse side */
    bool is_mostly_worse; /* most runs are on that side */
} RigChange;

RigChange culprit_rig_change(const GArray *runs, const CulpritAnswer *found);

/* Whether the ends ran mostly during an outage, which makes any two commits look alike. */
bool culprit_ends_ran_in_outage(const Graph *graph, const GArray *runs, const CulpritAnswer *found);
