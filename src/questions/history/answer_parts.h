/* The stages that make a HistoryAnswer, in their order. */
#pragma once
#include "src/questions/history/answer.h"
#include "stats/history/segments.h"

/* Sets `is_lab` on the results of bad nights, and lists them. */
void history_find_bad_nights(HistoryAnswer *answer);

/* Each gives every case its totals, its changes and its present level. */
void history_trace_rates(HistoryAnswer *answer);
void history_trace_levels(HistoryAnswer *answer);

/* For those two. `points` tells the point of each place in the case's series. */
void case_add_change(CaseHistory *item, const SeriesCut *cut, const uint32_t *points,
                     HistoryLevel before, HistoryLevel after, bool is_worse);

/* How many of the last points failed in a row, if the others make that less likely than `level`. */
size_t odd_last_failures(const Counts *series, size_t count, double level);

/* Needs the trends. Sets `is_lab` on cases, and lists their boards. */
void history_find_bad_boards(HistoryAnswer *answer);

void history_group_changes(HistoryAnswer *answer);
