/* Lets a command that is piped into `tee` keep its exit status. */
#pragma once

/* The bash script, changed so that a pipeline that ends in `| tee ...` has the status that it would
 * have without that, unless tee fails. Nothing else changes its meaning, as it would under
 * pipefail. A script that mentions pipefail or PIPESTATUS, or cannot be read, comes back as it is.
 */
char *script_keep_status_through_tee(const char *script);

/* Does that to the script of `bash -c SCRIPT`, in place, and returns `argv`. */
char **argv_keep_status_through_tee(char **argv);

/* Such a script, if `argv` gives one to another shell, which has no PIPESTATUS; or NULL. */
const char *script_that_loses_status_in_tee(char **argv);
