/* Runs a suite once, following its tests as they go and ending it if one hangs. */
#pragma once
#include "src/base/process.h"
#include "src/base/spool.h"
#include "steps/runners/runner.h"

typedef struct {
    const TestSuite *suite;
    const TestPlan *plan;  /* NULL: what the command runs by itself */
    const char *shell;     /* a line to run, and only watch, in place of the command; or NULL */
    const char *dir;       /* for scratch files */
    const char *temporary; /* $TMPDIR; NULL: as it is */
    double timeout; /* seconds for a test, or for the run if no test is reported; 0: no limit */
    Spool *output;
    OutputFunc echo;                 /* sees the output too; or NULL */
    void (*on_slow)(const char *id); /* a minute has passed, with no limit set */
    void *context;                   /* for `echo` */
} Launch;

/* NULL if the command cannot start. */
Transcript *order_launch(const Launch *launch, ProcessResult *result, GError **error);
