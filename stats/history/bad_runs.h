/* Finds the runs of a suite in which far more cases failed than in the runs around them. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t cases;
    uint32_t failed; /* leave out cases that went on failing: those are the code's */
    bool is_bad;     /* set by bad_runs_find() */
} SuiteRun;

/* The runs are in order. A rise that lasts is not flagged. */
void bad_runs_find(SuiteRun *runs, size_t count);
