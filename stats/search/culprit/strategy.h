/* Runs that a bisection makes for the sake of the rig, where the strategy would ask for another or
 * for none. No I/O. Those that return a commit return CULPRIT_NONE if there is no call for one. */
#pragma once
#include "src/questions/bisect/state.h"

/* Whether an iteration of that commit has got as far as its tests. */
bool detour_has_worked(const Bisection *bisection, size_t commit);

/* A commit that shows whether the lab works: the nearest that has worked, or else an end. */
size_t detour_control(const Bisection *bisection, size_t commit);

/* When nothing builds, the pipeline is the likelier cause, and the ends settle that. */
size_t detour_to_end(const Bisection *bisection);

/* Builds fail by chance too, or on stale products. If untestable commits stand between a finished
 * search and its answer, this is one that is not yet in the set `retried`, to which it is added.
 * There is none once a few of them have failed again. */
size_t detour_retry(const Bisection *bisection, const CulpritAnswer *found, GHashTable *retried);

/* A test that always fails on one side of the culprit may have been broken for just a while, as
 * before a revert. This is the end of that side, until it has had a few runs. */
size_t detour_confirm(const Bisection *bisection, const CulpritAnswer *found);
