/* One run of the user's command, from its plan to the iteration that records it. */
#pragma once
#include "src/questions/order/state_codec.h"
#include "steps/runner.h"
#include "steps/runners/runner.h"

typedef struct {
    OrderPurpose purpose;
    OrderTopic topic;
    TestSuite suite;
    json_t *listed;     /* the suite that `--tests` gives; or NULL */
    TestPlan plan;      /* empty for the command as given */
    char *shell;        /* a command to check in place of ours; or NULL */
    int attempt;        /* at such a command; or which control this is */
    const char *victim; /* as typed; or NULL */
    const char *scratch;
    const char *temporary; /* the run's $TMPDIR; NULL: the user's */
    double timeout;
} OrderTask;

/* A PerformFunc's work: fills in the iteration's step, and adds to its data. */
RunEnd order_task_run(const OrderTask *task, const Site *site, Iteration *iteration,
                      GError **error);
