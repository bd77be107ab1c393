/* Checks the best candidate against a rate that changed twice. */
#pragma once
#include "stats/search/culprit/belief.h"

/* Log Bayes factor, on a calm rig, for another step besides the best candidate. */
double culprit_second_step_fit(const CulpritBelief *belief);

/* Whether the rate surely changes, but surely not at the best candidate: it climbs over several
 * commits, or at one that the weights rule out. A search for one step would never end. */
bool culprit_lacks_step(const CulpritBelief *belief);

/* Whether the best candidate, or its parent, has a rate between those of the two sides. It is then
 * one of several steps that lie close together. */
bool culprit_is_part_of_climb(const CulpritBelief *belief);
