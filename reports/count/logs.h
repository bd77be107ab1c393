/* Getting the logs back out of a report. */
#pragma once
#include "reports/count/selection.h"

#include <stdio.h>

/* The bytes that the view's steps printed in one iteration, and nothing else. */
bool logs_print_raw(const Report *report, const View *view, uint64_t number, FILE *out,
                    GError **error);

/* `verbose`: each iteration's steps and logs, safe for a terminal. */
bool logs_print_verbose(const Report *report, const View *view, FILE *out, GError **error);

/* `export-logs`: DIR/STEP/ITERATION[/INNER...]/log_TRIAL_STATUS, and attachments beside them. */
bool logs_export(const Report *report, const View *view, GError **error);

/* One component of a path, whatever the name holds. Different names stay different. */
char *name_as_filename(const char *name);
