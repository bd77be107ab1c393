/* Tells steps from the builds' own offsets along a whole line, which may have any number of steps.
 * It weighs every way to cut the commits that ran into level stretches, for each spread of the
 * offsets. The search of one stretch sees too few commits to do that. */
#pragma once
#include "stats/search/levels/posterior.h"

typedef struct LevelOffsets LevelOffsets;

/* `line` is measured, and commits go by its positions. The commits strictly between `first` and
 * `last` are left out, and nothing is assumed of the change across them. */
LevelOffsets *level_offsets_new(const LevelPosterior *line, size_t first, size_t last);
void level_offsets_free(LevelOffsets *offsets);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LevelOffsets, level_offsets_free)

/* Tells the posterior of the stretch that was left out what offsets to expect. */
void level_offsets_inform(const LevelOffsets *offsets, LevelPosterior *stretch);

/* The likeliest spread, in units of the noise; 0 unless there plainly are offsets. */
double level_offsets_spread(const LevelOffsets *offsets);

/* The chance of a step between two commits that ran. */
double level_offsets_step_chance(const LevelOffsets *offsets, size_t older, size_t newer);

/* Moves the two inward, to commits that ran, while they keep that share of the chance. */
void level_offsets_narrow(const LevelOffsets *offsets, size_t *older, size_t *newer, double share);
