/* In what way the rig of a search of rates is unsteady, and since when. It steers no run. */
#pragma once
#include "stats/search/changes/evidence.h"
#include "stats/search/culprit/misfit.h"

typedef struct {
    RigKind kind;
    RigChange change;
    /* Clean and incremental builds disagreed, and no unsteady rig explains that. */
    bool has_stale_builds;
} Unsteadiness;

/* Fits the models of the rig that `bisect` has to the stretch between changes with the most runs.
 */
Unsteadiness rate_unsteadiness(const Search *search, const RateEvidence *evidence,
                               const RateFindings *findings);
