/* Which iterations of a report to replay, and where their artifacts are. */
#pragma once
#include "reports/file/report.h"
#include "steps/pipeline.h"

typedef struct {
    uint64_t number;
    const char *commit; /* interned */
    bool dirty;
    char **env;
    json_t *data;    /* for the new iteration: "was", and the original's "sweep" */
    json_t *sources; /* from a subfolder ("": none) to what artifacts_copy() takes */
    /* The driver's, while the item runs: its artifact folder, and the files copied there. */
    char *dir;
    GHashTable *copied;
} ReplayItem;

typedef struct {
    GArray *items;  /* of ReplayItem */
    Spans *lacking; /* chosen, but with no whole artifacts to be had */
    json_t *before; /* a Sample of the items, as they were judged then */
} ReplayPlan;

/* Whether this user made the report, so that its commands and paths can be trusted. */
bool replay_trusts(const Report *original);

/* The stored pipeline without its boards and uploads; with `tests_alone`, just its test steps. */
json_t *replay_stored_steps(const Report *original, bool tests_alone);

/* Reads the options "iterations", "errored" and "failed". It is an error if nothing is left. */
ReplayPlan *replay_plan_new(const Report *original, const Pipeline *pipeline, const json_t *options,
                            GError **error);
void replay_plan_free(ReplayPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReplayPlan, replay_plan_free)
