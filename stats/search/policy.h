/* What every search does when the rig misbehaves. No I/O. docs/lab.md gives the rules in full.
 *
 * - A failed build counts only if it began in a clean tree.
 * - A point that skips is tried until bad luck no longer explains it.
 * - A point that keeps aborting is checked against one that works, to tell it from a bad lab.
 * - A worker with mostly lab faults retires.
 * - A point that keeps giving no result is given up. */
#pragma once
#include "stats/search/run.h"

typedef struct Policy Policy;

/* Borrows the graph. */
Policy *policy_new(const Graph *graph, size_t n_workers);
void policy_free(Policy *policy);

/* After points were added to the graph. */
void policy_grow(Policy *policy);

/* For a search in which many points are expected not to build, and others can take their place: the
 * first failed build or skip of a point is believed, until the rig is seen to be unsteady. */
void policy_expect_broken_points(Policy *policy);

/* Sets `clean` for a run that is about to start, and may put a control in place of its point.
 * `built` is the point that its worker has. */
void policy_prepare(const Policy *policy, SearchRun *run, size_t built);

/* Decides who is to blame for a worker's finished run, before it is stored. It may change the
 * reading, and sets `retires`. */
void policy_judge(Policy *policy, SearchRun *run);

/* For every run once it is stored, and for replayed ones. */
void policy_record(Policy *policy, const SearchRun *run);

/* Whether some point has both worked and failed to, so that one failure says little. */
bool policy_is_unsteady(const Policy *policy);

/* Whether a run of that point has got as far as its tests. */
bool policy_has_worked(const Policy *policy, size_t point);

/* Whether a search should work around the point. */
bool policy_is_untestable(const Policy *policy, size_t point);

/* Whether it is untestable because it aborts where other points run. */
bool policy_keeps_aborting(const Policy *policy, size_t point);

/* Whether the point has never built, but has had so few tries that it may be bad luck. An answer
 * should not rest on such a failure. */
bool policy_doubts_build(const Policy *policy, size_t point);

/* Whether an untestable point deserves another try, if it stands between a search and its answer.
 * A resumed search tries again, since the user may have mended something. */
bool policy_allows_retry(const Policy *policy, size_t point);

/* One of the first few of these points that is untestable and allows a retry; or NO_POINT. */
size_t policy_obstacle_to_retry(const Policy *policy, const size_t *points, size_t count);
/* The same for the two ends. */
size_t policy_end_to_retry(const Policy *policy);

static inline bool policy_never_ran(const Policy *policy, size_t point)
{
    return policy_is_untestable(policy, point) && !policy_has_worked(policy, point);
}
