/* Sets the findings for the stretches of a line against all that ran on it. */
#pragma once
#include "stats/search/levels/finding.h"

/* `findings` are oldest first, and `whole` is measured. A commit that the line's offsets could
 * explain becomes a range, a range with no step goes, and a step that its stretch took for offsets
 * becomes a range. Neighbouring ranges that move the same way become one creep. */
void level_review(GArray *findings, const LevelStep *whole);
