/* A worker's seat in a Slurm cluster: one job that runs trial after trial, and is replaced when it
 * is lost. */
#pragma once
#include "src/engine/session.h"
#include "steps/runner.h"

typedef struct SlurmSeat SlurmSeat;

/* For --srun: text that splits into words as a shell would split it. */
json_t *slurm_parse_options(const Node *node, const Node **culprit, GError **error);

/* By the options "slurm" and "srun". */
bool slurm_wanted(const Session *session);
bool slurm_check(const Session *session, GError **error);

/* `env`, which is borrowed, is the job's. `target` may be NULL. Submits nothing yet. */
SlurmSeat *slurm_seat_new(const Session *session, const char *target, unsigned index, char **env);

/* Ends its job. Takes NULL. */
void slurm_seat_free(SlurmSeat *seat);

/* Readies the place of a trial again, once its artifact folder has been emptied. */
typedef struct {
    bool (*ready)(void *context, GError **error);
    void *context;
} Restart;

/* Does what pipeline_run() does. A trial whose job is lost starts again in a new one. The iteration
 * aborts after many losses in a row, or if a board's job stays queued while others wait for it. */
RunEnd slurm_seat_run(SlurmSeat *seat, const Site *site, Restart restart, Iteration *iteration,
                      GError **error);

/* From any thread: a trial that is still without a job ends, as if interrupted. Takes NULL. */
void slurm_seat_withdraw(SlurmSeat *seat);

/* Between trials: gives the job up if another seat has been queueing meanwhile, or `at_once`. */
void slurm_seat_rest(SlurmSeat *seat, bool at_once);
