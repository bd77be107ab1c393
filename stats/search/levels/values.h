/* The values that a search has measured, on a scale where their noise is about 1, and with their
 * outliers pulled in. */
#pragma once
#include "stats/search/levels/filter.h"

typedef struct {
    LevelPlace place;
    double measured;
    double scaled;
    size_t earlier, later; /* the neighbouring values of the same site and board; or SIZE_MAX */
} LevelValue;

typedef struct {
    GArray *all;         /* of LevelValue, in order */
    bool is_log;         /* all are above 0, so the scale is that of their logarithms */
    double centre, unit; /* of that scale */
    size_t n_fitted;     /* how many there were when it was chosen */
} LevelValues;

LevelValues level_values_start(void);
void level_values_clear(LevelValues *values);

/* False if the earlier ones have been scaled anew too. */
bool level_values_add(LevelValues *values, LevelPlace place, double measured);

/* From the scale back to what was measured. */
double level_values_restore(const LevelValues *values, double scaled);

static inline LevelValue *level_value(const LevelValues *values, size_t index)
{
    return &g_array_index(values->all, LevelValue, index);
}
