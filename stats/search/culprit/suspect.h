/* What follows from the masses of a posterior alone, whether it is about failures or numbers. */
#pragma once
#include "stats/search/culprit/belief.h"

/* As culprit_suspect(), without `is_refuted` and `is_likely`. */
CulpritSuspect culprit_belief_suspect(const CulpritBelief *belief);

/* As culprit_finalist_chance(). */
double culprit_belief_finalist(const CulpritBelief *belief, size_t commit);

/* The chance that the commit at a position has the culprit. */
typedef struct {
    double (*at)(void *self, size_t position);
    void *self;
} CulpritChance;

/* As `wish_build` of a Strategy, for the builds that help to find the location. The belief's
 * commits are the search's points from `first` on. */
BuildWish culprit_belief_build(const Search *search, const CulpritBelief *belief, size_t first,
                               CulpritChance chance, size_t rival);
