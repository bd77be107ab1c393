/* What a run's summaries lack, read from a bounded number of its iterations. */
#pragma once
#include "reports/count/tally.h"

enum { EXCERPT_LOG_KIB = 8 };

/* Adds "shortest", "median" and "longest", in seconds, to those of the history's "columns" whose
 * iterations it read; `columns` holds their Spans. "timed" counts the iterations read: in a long
 * run, just the first few of some columns. */
bool run_excerpts_add_durations(json_t *history, const Report *report, const Tally *tally,
                                const GArray *columns, GError **error);

/* Adds "logs": [{"iteration", "verdict", "board", "steps": [{"name", "what", "text", "cut"}]}],
 * for an example of each of the largest failure groups, the first iterations that were not good,
 * and one that was. "cut" counts the bytes left out before the text. A step also has the
 * "case_count" of those that went wrong, and the first as "cases": [{"name", "message"}]. */
bool run_excerpts_add_logs(json_t *history, const Report *report, const Tally *tally,
                           const json_t *failure_groups, GError **error);
