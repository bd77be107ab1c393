/* One run of the user's command, from the driver's wish to the iteration that records it. */
#pragma once
#include "steps/runner.h"
#include "steps/runners/runner.h"

typedef struct {
    TestSuite suite;
    TestPlan plan;      /* its tests are NULL for the command as given */
    char *shell;        /* a command to check in place of ours; or NULL */
    const char *victim; /* as typed; or NULL */
    const char *scratch;
    double timeout;
} OrderTask;

/* A PerformFunc's work: fills in the iteration's step, and adds to its data. */
RunEnd order_task_run(const OrderTask *task, const Site *site, Iteration *iteration,
                      GError **error);
