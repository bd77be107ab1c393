/* Getting the logs back out of a report. */
#pragma once
#include "reports/count/selection.h"

#include <stdio.h>

/* In an iteration's data: from a step's name to the number of an earlier iteration that has the
 * same log. Only a line that says so is stored, and the functions here give the log itself. */
#define SAME_LOG_AS "same_log_as"

/* The bytes that the selection's steps printed in one iteration, and nothing else. */
bool logs_print_raw(const Report *report, const Selection *selection, uint64_t number, FILE *out,
                    GError **error);

/* `verbose`: each iteration's steps and logs, safe for a terminal. */
bool logs_print_verbose(const Report *report, const Selection *selection, FILE *out,
                        GError **error);

/* `export-logs`: DIR/STEP/ITERATION[/INNER...]/log_TRIAL_STATUS, and attachments beside them. */
bool logs_export(const Report *report, const Selection *selection, GError **error);

/* One component of a path, whatever the name holds. Different names stay different. */
char *name_as_filename(const char *name);
