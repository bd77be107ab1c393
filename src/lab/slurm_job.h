/* One srun, and the agent that it runs. */
#pragma once
#include "steps/runner.h"

typedef struct SlurmJob SlurmJob;

typedef enum {
    JOB_OK,
    JOB_QUEUED,
    JOB_LOST,   /* srun has ended, or an interruption ended it */
    JOB_FAILED, /* the error is set */
} JobState;

SlurmJob *slurm_job_submit(char **argv, char **env, GError **error);

/* Waits until the agent is ready, or has finished what was sent. Its output goes to the site. While
 * the job is queued, it returns several times a second. */
JobState slurm_job_await(SlurmJob *job, const Site *site, GError **error);

/* Takes a job that is queued out of the queue. */
void slurm_job_cancel(SlurmJob *job);

/* A lost job shows at the next wait. */
void slurm_job_send(SlurmJob *job, const char *line);

/* "job 12 on node1"; NULL until it is ready. */
const char *slurm_job_place(const SlurmJob *job);

/* The last thing that srun said. */
const char *slurm_job_complaint(const SlurmJob *job);

/* Asks the agent to end, without waiting. */
void slurm_job_release(SlurmJob *job);
bool slurm_job_is_released(const SlurmJob *job);

/* Releases it and waits for srun. Takes NULL. */
void slurm_job_free(SlurmJob *job);
