/* What `bisect --metric` goes on with when a search has ended: a longer range, a submodule that the
 * culprit moves, or the revert of the culprit. */
#pragma once
#include "src/questions/shared/levels/answer.h"
#include "src/questions/shared/levels/driver.h"

typedef struct {
    Session *session;
    const MetricRequest *request;
    SearchOptions options;
    uint64_t old_stages;  /* the last stage that an earlier command began */
    MetricAnswer *answer; /* owned; read again whenever a search ends, and NULL until then */
    const Map *inner_map; /* with its own ids, while a submodule is searched */
    SearchState *revert;  /* of `answer`, once that is what runs */
} MetricStages;

/* Sets `next` to a search of `answer` that is to run, or to NULL. It may set `revert` instead. */
bool metric_next_stage(MetricStages *stages, Space *space, MetricSearch **next, GError **error);
