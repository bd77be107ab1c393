/* Lets a command that is piped into `tee` keep its exit status. */
#pragma once

/* The bash script, changed so that a pipeline that ends in `| tee ...` has the status that it would
 * have without that, unless tee fails. Nothing else changes its meaning, as it would under
 * pipefail. A script that mentions pipefail or PIPESTATUS, or cannot be read, comes back as it is.
 */
char *script_keep_status_through_tee(const char *script);
