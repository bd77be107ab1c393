/* Compressing a large log takes far longer than comparing it. So one that repeats an earlier log of
 * its step, byte for byte, is stored as a line that names that iteration. */
#pragma once
#include "src/questions/transitions/outputs/capture.h"

typedef struct LargeLogs LargeLogs;

LargeLogs *large_logs_new(void);
void large_logs_free(LargeLogs *logs);

/* For an iteration that is about to be stored. A log that cannot be read is left as it is. */
void large_logs_shorten(const LargeLogs *logs, Iteration *iteration);

/* For each capture of a test step's log, in the order stored. Remembers a large text, which must
 * outlive `logs`, or puts back the one that was left out. If the report has lost that one, the
 * capture becomes untestable. */
void large_logs_restore(LargeLogs *logs, const Iteration *iteration, const char *step,
                        Capture *capture);
