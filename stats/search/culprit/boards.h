/* Keeps a board with failure rates of its own from passing for a change between commits. */
#pragma once
#include "stats/search/culprit/belief.h"

/* Takes the board that fits the pool worst out of it, if it probably does not belong there. BELIEF
 * must be weighed again after a true return. */
bool culprit_mark_odd_board(CulpritBelief *belief);

/* What the odd boards say for GROUP holding the culprit, as a log Bayes factor against no change.
 * Each speaks only by comparing its own runs before and after. */
double culprit_odd_boards_fit(const CulpritBelief *belief, const CulpritGroup *group);
