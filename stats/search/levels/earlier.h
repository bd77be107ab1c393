/* Values from earlier reports. They may shorten a search, but fresh runs have the last word.
 *
 * The rig may have changed since, so each report's runs are those of a board of their own, and only
 * their differences count. */
#pragma once
#include "stats/search/levels/step.h"

typedef enum { EARLIER_WAITING, EARLIER_USED, EARLIER_DROPPED } EarlierUse;

typedef struct {
    GArray *runs;       /* of SearchRun */
    GArray *exact_runs; /* the same, for an exact number alone */
    EarlierUse use;
    size_t next_check; /* a number of fresh runs */
} LevelEarlier;

LevelEarlier level_earlier_start(void);
void level_earlier_clear(LevelEarlier *earlier);

size_t level_earlier_count(const LevelEarlier *earlier, bool is_exact);
void level_earlier_tell(const LevelEarlier *earlier, LevelStep *step);

/* Whether they disagree with a step that has the whole history, and only fresh runs. */
bool level_earlier_contradicts(const LevelEarlier *earlier, LevelStep *fresh);
