/* Runs one iteration of a pipeline. Safe from several threads, each with its own site. */
#pragma once
#include "src/base/process.h"
#include "steps/pipeline.h"

#include <stdatomic.h>

/* A kept build is made apart from the other steps: see outputs.h. */
typedef enum { STEPS_ALL, STEPS_KEPT, STEPS_NOT_KEPT, STEPS_NONE } StepsPart;

typedef struct {
    const char *dir;         /* NULL: ours */
    const char *const *env;  /* complete; a step adds its own and the counters */
    const char *const *argv; /* if not NULL, test steps run this in place of their command */
    const StepFilter *filter;
    bool early_bailout;
    bool setup_once;       /* build and flash steps default to `once: true` */
    GHashTable *done_once; /* set of Step that need not run again here; the runner adds to it */
    OutputFunc on_output;
    void (*on_event)(const char *text, void *context);
    void (*on_built)(void *context); /* after each build step; may be NULL */
    void *context;
    StepsPart part;
    const atomic_bool *is_called_off; /* ends the run as an interruption would; may be NULL */
    atomic_bool *is_building;         /* true while a build step runs; may be NULL */
} Site;

static inline bool site_is_called_off(const Site *site)
{
    return site->is_called_off && *site->is_called_off;
}

typedef enum {
    RUN_FINISHED,
    RUN_INTERRUPTED, /* teardown has run; the iteration must be discarded */
    RUN_FAILED,      /* a fault of ours; likewise */
} RunEnd;

/* Fills the steps and times of an iteration whose number and id are set. */
RunEnd pipeline_run(const Pipeline *pipeline, const Site *site, Iteration *iteration,
                    GError **error);

/* Checks what the steps need of this machine, so that its lack is never taken for a failure. */
bool pipeline_preflight(const Pipeline *pipeline, GError **error);
