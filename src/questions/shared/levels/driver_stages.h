/* What `bisect --metric` goes on with when a search has ended: a longer range, or a submodule that
 * the culprit moves. */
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
} MetricStages;

/* Sets `next` to a search of `answer` that is to run, or to NULL. */
bool metric_next_stage(MetricStages *stages, Space *space, MetricSearch **next, GError **error);
