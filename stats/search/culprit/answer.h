/* Puts what a culprit search knows into the caller's terms. */
#pragma once
#include "stats/search/culprit/verdict.h"

/* Fills all but `runs`. */
CulpritAnswer *culprit_answer_new(const CulpritBelief *belief, const CulpritVerdict *verdict,
                                  const CulpritOptions *options);
