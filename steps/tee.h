/* Lets a command that is piped into `tee` keep its exit status. */
#pragma once
#include <stdbool.h>

#define TEE_COMMAND "keep-status"

/* Changes the scripts that `argv` gives to a shell (`sh -c SCRIPT`, `ssh HOST SCRIPT`), in place,
 * and returns it. In them, in their command substitutions and in the scripts that they give to a
 * shell in turn, a pipeline that ends in `| tee ...` then has the status that it would have without
 * that, unless tee fails. Nothing else changes its meaning, as it would under pipefail. A script
 * that mentions PIPESTATUS, or cannot be read, stays as it is. */
char **argv_keep_status_through_tee(char **argv);

/* A changed copy of one script. A step's shell gets it through TEE_COMMAND. */
char *script_keep_status_through_tee(const char *script, bool is_bash);
