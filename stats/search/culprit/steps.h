/* Checks the best candidate against a rate that changed twice. One step fitted to two can settle on
 * an innocent commit between them. */
#pragma once
#include "stats/search/culprit/belief.h"

typedef struct {
    double doubt;      /* the chance that the candidate lies between two steps and is neither */
    double log_second; /* log Bayes factor for another step besides the candidate */
} CulpritSteps;

CulpritSteps culprit_check_steps(const CulpritBelief *belief);
