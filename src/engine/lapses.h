/* Keeps a background step that dies at some commits from changing their failure rate.
 *
 * A pass with a lapse never counts. To count every such failure would inflate the rate, and to
 * count none would hide a bug that takes the background step down with it. So a failure counts only
 * while the search's other runs suggest that it may be such a bug. */
#pragma once
#include "reports/file/report.h"

typedef struct Lapses Lapses;

/* Learns from the report, which may be NULL. */
Lapses *lapses_new(const Report *resumed);
void lapses_free(Lapses *lapses);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lapses, lapses_free)

/* Learns from a new iteration, and makes it untestable if it would mislead. `ends` are the ids of
 * the search's two ends. */
void lapses_judge(Lapses *lapses, Iteration *iteration, const char *const ends[2]);

/* An end that must run before the lapses seen so far can be judged; or NULL. */
const char *lapses_end_to_run(Lapses *lapses, const char *const ends[2]);
