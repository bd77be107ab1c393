/* One side of a comparison, as the user names it: a report, a result file, a folder of them,
 * counts, or a revision that has a report in the store. */
#pragma once
#include "reports/count/sample.h"

#define MOST_COUNTED_RUNS 1000000000

/* Whether the text is meant as FAILED/TOTAL, and names no file. */
bool side_is_counts(const char *text);
bool side_parse_counts(const char *text, Counts *counts, GError **error);

/* Counts as the results of a test with that name. */
Sample *side_of_counts(const char *text, const char *name, GError **error);

typedef struct {
    const StepFilter *filter; /* may be NULL */
    IdSet *seen;              /* iterations to leave out; those read are added */
    /* Picks among a revision's reports: one that ran these steps is preferred. May be NULL. */
    const json_t *steps;
    const json_t *metrics; /* the names of those to read; or NULL */
} SideRequest;

/* The Reports that these files and folders hold. Result files are read as reports. */
GPtrArray *side_open_reports(char *const *paths, GError **error);

/* Any side but counts. */
Sample *side_load(const char *text, const SideRequest *request, GError **error);

/* The steps that the report of a side ran; NULL if it has no single report. */
json_t *side_steps(const char *text);
