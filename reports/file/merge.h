/* Joins the reports of several runs. */
#pragma once
#include "reports/file/report.h"

typedef struct {
    uint64_t iterations; /* written */
    uint64_t duplicates; /* left out, as they were already there */
} Merged;

/* Fails unless every one of the Reports is of a run and, without `mix_commits`, all their
 * iterations are of one commit, with or without uncommitted changes alike. */
bool merge_check(const GPtrArray *reports, bool mix_commits, GError **error);

/* As below, in a temporary report that has the name of the first. */
Report *merge_temporarily(const GPtrArray *reports, GError **error);

/* Writes each iteration once, with its id and logs, numbered afresh in the order given. One that
 * any report has set aside stays aside. The settings are those of the first report. */
bool merge_reports(const GPtrArray *reports, const char *path, bool overwrite, Merged *merged,
                   GError **error);
