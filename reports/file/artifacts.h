/* Where a report's artifacts are: on disk, and on a server once a record of type "upload" has given
 * their "path" a "url". Paths come from the report, and so may be anyone's words. */
#pragma once
#include "reports/file/report.h"

/* The iteration's folder; NULL if it left nothing there. */
char *artifacts_of_iteration(const Iteration *iteration);

/* Those that a LISA-test step made; for other steps, the iteration's. */
char *artifacts_of_step(const Iteration *iteration, const StepResult *step);

/* From a path to its latest upload record. Both are borrowed from the report. */
GHashTable *artifacts_uploaded(const Report *report);
