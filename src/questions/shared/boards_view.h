/* What several answers say about boards. */
#pragma once
#include "reports/count/breakdown.h"
#include "reports/render/table.h"

/* Starts a row of a table with a board's name. A page marks one that fails more than the others. */
void board_name_cell(Document *doc, const char *name, bool fails_more);

/* A warning for each board that stands out. */
void bad_boards_view(Document *doc, const Breakdown *breakdown);
