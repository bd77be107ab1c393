/* What follows from the masses of a posterior alone, whether it is about failures or numbers. */
#pragma once
#include "stats/search/confirmation.h"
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

/* Raises the wish for clean builds of the suspect and its parents. */
void culprit_suspect_wish(const Search *search, const CulpritSuspect *suspect, size_t rival,
                          BuildWish *wish);

/* The randomised runs of the suspect, against the parent from which it is least well told. Without
 * a suspect, its points are NO_POINT. */
ConfirmedPair culprit_suspect_runs(const CulpritSuspect *suspect, const Confirmation *confirmation,
                                   double alpha);

/* Confirming may start when the suspect is `early` below the confidence. A wrong one wastes more
 * where returning is dear, so there it starts later. */
bool culprit_suspect_is_due(const Search *search, const CulpritSuspect *suspect, double confidence,
                            double early);
