/* Guesses which commits can be run, from those that could not. Broken commits come in stretches. */
#pragma once
#include "stats/search/culprit/evidence.h"

/* The chance for every position. Free with g_free(). */
float *culprit_estimate_testable(const CulpritEvidence *evidence);

/* The ends, or for an end that cannot be run, the nearest commit on NEW's first-parent line that
 * probably can. False if there are no two such commits. */
bool culprit_runnable_ends(const CulpritEvidence *evidence, size_t *old_end, size_t *new_end);
