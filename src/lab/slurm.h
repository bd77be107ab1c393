/* A worker in a Slurm cluster: one job that runs trial after trial, and is replaced when it is
 * lost. */
#pragma once
#include "steps/runner.h"

typedef struct SlurmWorker SlurmWorker;

/* For --srun: text that splits into words as a shell would split it. */
json_t *slurm_parse_options(const Node *node, const Node **culprit, GError **error);

/* Fails if srun is not installed. */
bool slurm_check(GError **error);

typedef struct {
    const char *target; /* or NULL */
    unsigned index;
    bool is_builder; /* it gets none of the options that name {target} */
} SlurmRole;

/* Borrows the pipeline, and `env`, which is the job's. Submits nothing yet. */
SlurmWorker *slurm_worker_new(const Pipeline *pipeline, char **srun_options, SlurmRole role,
                              char **env);

/* Ends its job. Takes NULL. */
void slurm_worker_free(SlurmWorker *worker);

/* Readies the place of a trial again, once its artifact folder has been emptied. */
typedef struct {
    bool (*ready)(void *context, GError **error);
    void *context;
} Restart;

/* Does what pipeline_run() does. A trial whose job is lost starts again in a new one. The iteration
 * aborts after many losses in a row, or if a board's job stays queued while others wait for it. */
RunEnd slurm_worker_run(SlurmWorker *worker, const Site *site, Restart restart,
                        Iteration *iteration, GError **error);

/* From any thread: a trial that is still without a job ends, as if interrupted. Takes NULL. */
void slurm_worker_withdraw(SlurmWorker *worker);

/* Between trials: gives the job up if another worker has been queueing meanwhile, or `at_once`. */
void slurm_worker_rest(SlurmWorker *worker, bool at_once);

/* The same for one that is not waiting for the workers in the queue. Takes NULL. */
void slurm_worker_make_way(SlurmWorker *worker);

/* Whether a worker that tests is waiting for a job. */
bool slurm_is_queueing(void);
