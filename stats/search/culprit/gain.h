/* How much a batch of runs at a commit would tell about the culprit. */
#pragma once
#include "stats/search/culprit/belief.h"

/* Batch b has 2^b runs. */
#define CULPRIT_BATCHES 10

/* The hypotheses that still matter: the likely groups, and no change at all. */
typedef struct CulpritForecast CulpritForecast;

/* BELIEF must not change while the forecast lives. */
CulpritForecast *culprit_forecast_new(const CulpritBelief *belief, size_t board);
void culprit_forecast_free(CulpritForecast *forecast);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CulpritForecast, culprit_forecast_free)

/* For each hypothesis, the chance that POSITION has the culprit. The forecast owns the result. */
const double *culprit_forecast_cut(CulpritForecast *forecast, size_t position);

/* The chance that the commit of CUT has the culprit, if there is one. */
double culprit_cut_chance(const CulpritForecast *forecast, const double *cut);

/* The mutual information, in nats, between the culprit and a BATCH at the commit of CUT, after a
 * new flash if the board MOVES. */
double culprit_gain(CulpritForecast *forecast, const double *cut, int batch, bool moves);

/* How far two commits ask the same question, from 0 to 1: the squared correlation of their sides.
 */
double culprit_overlap(const CulpritForecast *forecast, const double *cut, const double *other);
