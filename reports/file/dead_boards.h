/* Boards that `run` retired as dead. Their failures are set aside, but a bug that ends the test at
 * once on one board looks the same, so such a report cannot vouch for its commit. */
#pragma once
#include "reports/file/journal.h"
#include "reports/file/report.h"

typedef struct {
    const char *name; /* the report's */
    Spans *numbers;   /* of its iterations that are still set aside */
} DeadBoard;

/* Of DeadBoard. */
GArray *report_dead_boards(const Report *report);

/* Records the board, and sets those iterations aside. */
bool journal_add_dead_board(Journal *journal, const char *name, const Spans *numbers,
                            GError **error);
