/* The view of a TransitionsAnswer. */
#pragma once
#include "reports/render/document.h"
#include "src/questions/transitions/answer.h"

enum { PAIRS_ON_PAGE = 200 };

void transitions_view(Document *doc, const void *answer);

/* Where the page describes the pair with that index among those of its kind. */
Figure pair_anchor(PairKind kind, size_t index);

/* Its pictures, for a page: the chart of all commits, and a cell with one target's changes. */
void timeline_chart(Document *doc, const TransitionsAnswer *answer);
void timeline_cell(Document *doc, const TransitionsAnswer *answer, const OutputTarget *target);
