/* A folder that was renamed must not cut a history in two, or a change at that time goes unseen. */
#pragma once
#include "src/questions/shared/stored/state.h"

/* Joins lanes that only paths tell apart, if one takes over the other's cases after it has ended.
 * The results must have their places. */
void place_join_lanes(ResultHistory *history);
