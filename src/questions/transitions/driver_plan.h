/* What decides the trials of `transitions`: the comparison of outputs, or of failure rates. */
#pragma once
#include "src/engine/worker.h"
#include "src/questions/transitions/state_range.h"

typedef struct {
    void *self;
    const SearchRange *range;
    /* The commit for an idle worker, or NO_COMMIT. May add to the trial's `data`. */
    size_t (*choose)(void *self, const Worker *worker, json_t *data);
    /* Adds to the data of an iteration before it is stored. May be NULL. */
    bool (*judge)(void *self, Iteration *iteration, GError **error);
    /* From a stored iteration, which may be of another commit than the one chosen. */
    bool (*learn)(void *self, const Worker *worker, const Iteration *iteration, GError **error);
    char *(*status)(void *self);
    void (*free)(void *self);
    /* A test command that a commit lacks is one more output, not an error. */
    bool takes_missing_commands;
} TransitionsPlan;

/* Both replay the report that is being resumed. Worker indices are below `n_places`. */
bool plan_outputs(const Session *session, size_t n_places, TransitionsPlan *plan, GError **error);
bool plan_rates(const Session *session, size_t n_places, TransitionsPlan *plan, GError **error);
