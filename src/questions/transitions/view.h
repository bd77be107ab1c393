/* The view of a TransitionsAnswer. */
#pragma once
#include "reports/render/document.h"
#include "src/questions/transitions/answer.h"

enum { PAIRS_ON_PAGE = 200 };

void transitions_view(Document *doc, const void *answer);

/* Its pictures, for a page: the chart of all commits, and a cell with one target's changes. */
void timeline_chart(Document *doc, const TransitionsAnswer *answer);
void timeline_cell(Document *doc, const Map *map, const OutputTarget *target);
