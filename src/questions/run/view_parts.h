/* The parts of run_view(). */
#pragma once
#include "reports/render/chart.h"
#include "src/questions/run/answer.h"
#include "src/questions/run/view.h"

#include <inttypes.h>

Ink verdict_ink(Verdict verdict);

/* "2024-05-01 12:30:00", from ISO 8601. */
Figure date_and_time(const char *iso);

/* The top of a scale that just holds the rate's interval, and what `top` held. */
double rate_scale_top(double top, Counts counts);

/* For a terminal, lines as the report options ask; for a page, tables. */
void run_view_cases(Document *doc, const RunAnswer *answer);
void run_view_failure_groups(Document *doc, const RunAnswer *answer);
void run_view_clusters(Document *doc, const RunAnswer *answer);

/* The rest are for a page. */

/* Charts of the verdicts and the times, along the iterations. */
void run_view_timeline(Document *doc, const RunAnswer *answer);
/* The next cell of a table: the run_timeline_marks() of a case or a board. */
void run_view_marks_cell(Document *doc, const RunAnswer *answer, const void *owner);

/* On the card, so that the first screen names them. */
void run_view_worst_cases(Document *doc, const RunAnswer *answer);

/* Continues the open block with a link to the log of a run_timeline_failure(). False if it has
 * none. */
bool run_view_failure_link(Document *doc, const RunTimeline *timeline, const void *owner);
Figure failure_anchor(const FailureExcerpt *excerpt);
void run_view_logs(Document *doc, const RunAnswer *answer);
/* The anchor of the log that best shows a range of iterations; "" if the page has none of them. */
Figure log_anchor(const RunTimeline *timeline, Span numbers);

/* A table of the measurements; on a page, also their charts. */
void run_view_metrics(Document *doc, const RunAnswer *answer);
