/* Lets the user's own command compare two lists of values. */
#pragma once
#include "stats/search/inputs/trace_compare.h"

typedef struct {
    const char *command; /* for a shell; it gets two files with a value on each line */
    const char *folder;  /* where those go */
    GError *error;       /* the first failure; nothing runs after it */
} UserComparison;

/* For TraceRules.accepts, with a UserComparison as its context. */
bool user_comparison_accepts(GPtrArray *const values[SIDES], void *context);
