/* What `bisect` goes on with when a search has ended: a longer range, the trace of a fault that
 * follows the commit, a submodule that the culprit moves, or the revert of the culprit. */
#pragma once
#include "src/engine/search_driver.h"
#include "src/questions/bisect/state.h"

typedef struct {
    Session *session;
    size_t n_workers;
    Bisection *first;         /* owned by the caller, and replaced whenever a stage is stored */
    uint64_t old_stages;      /* the last stage that an earlier command began */
    const InnerSearch *inner; /* the one under way; or NULL */
    bool is_reverting;
} BisectStages;

/* As `follow_up` of a SearchQuestion. `ended` is the last search for a culprit that ran. */
bool bisect_next_stage(BisectStages *stages, Space *space, Bisection *ended, LoopEnd end,
                       SearchState **next, GError **error);
