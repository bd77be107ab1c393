/* What a worker and its agent on a Slurm node say to each other, a line at a time, through srun.
 * Results go by the shared file system, each as a report of one iteration. */
#pragma once
#include "steps/runner.h"

#define AGENT_COMMAND "slurm-agent"

/* The agent's lines are the mark, a letter and base64. Others are the cluster's own. */
#define WIRE_MARK "@bisector "
enum {
    WIRE_READY = 'r', /* where it runs, for people */
    WIRE_OUTPUT = 'o',
    WIRE_EVENT = 'e',
    WIRE_DONE = 'd',
    WIRE_FAILED = 'f', /* the message */
};

/* Words of any bytes, as JSON. NULL stays NULL. */
json_t *wire_pack(const char *const *words);
char **wire_unpack(const json_t *array);

/* How `env` differs from `base`: NAME=VALUE to set, and NAME to unset. */
char **wire_env_changes(char **base, const char *const *env);
char **wire_env_apply(char **env, char **changes);

bool wire_write_result(const char *path, const Iteration *iteration, GError **error);

/* Fills in the steps, logs and times. */
bool wire_read_result(const char *path, Iteration *iteration, GError **error);
