/* What a session does for a lab, around its report: tokens, Slurm, uploads and the seal. */
#pragma once
#include "src/engine/session.h"

/* By the options "slurm" and "srun". */
bool session_uses_slurm(const Session *session);

/* Before the report is written: checks what these need, and seals the settings. */
bool session_lab_prepare(Session *session, GError **error);

/* Once it is: starts uploading. */
bool session_lab_begin(Session *session, GError **error);

/* Once the report is closed: tells of the end. */
void session_lab_end(Session *session);

/* The environment that steps start from. Tokens are withheld where they could leave the machine:
 * in an uploaded artifact, or with a Slurm job. */
char **session_lab_env(const Session *session);
