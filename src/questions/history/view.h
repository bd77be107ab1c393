#pragma once
#include "reports/render/document.h"
#include "src/questions/history/answer.h"

/* Of a HistoryAnswer. */
void history_view(Document *doc, const void *answer);

/* Page: the grid of cases by commits, and the failures that it leads to. */
void history_grid_view(Document *doc, const HistoryAnswer *answer);
void history_failures_view(Document *doc, const HistoryAnswer *answer);

/* For both. A point is its commit, or else its time or its file's name. */
Figure history_point_label(const ResultHistory *history, size_t index);
Ink trend_ink(CaseTrend trend);
/* Continues the open block with the case's lane, if it needs one. */
void history_add_lane(Document *doc, const CaseHistory *item);
