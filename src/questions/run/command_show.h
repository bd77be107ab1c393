/* Showing a report as `run` does, with all its report options. */
#pragma once
#include "reports/count/selection.h"
#include "src/cli/command.h"

/* For a command that has more to say. */
typedef struct {
    bool (*add)(json_t *answer, const Report *report, const Selection *selection, GError **error);
    void (*text)(const json_t *answer, Page *page); /* in place of text_run() */
} RunSupplement;

/* Returns the exit status of the verdict. `more` may be NULL. */
int run_show(const Report *whole, const Selection *selection, const RunSupplement *more,
             const Args *args, GError **error);
