/* How well counts fit unknown failure rates: the prior on rates, summed over a grid. */
#pragma once
#include "stats/search/culprit/evidence.h"

#define CULPRIT_GRID 64

/* A distribution over the grid. Only `first` to `last` are set; the rest is negligible. */
typedef struct {
    int first, last;
    double mass[CULPRIT_GRID];
} CulpritSpread;

/* The rates of the grid, ascending from 0 to 1. */
const double *culprit_grid_rates(void);

/* The point of the grid that is nearest to a rate. */
int culprit_grid_point(double rate);

/* The prior on COUNT coarser, ascending LEVELS, as [older * COUNT + newer]. */
void culprit_coarse_prior(const double *levels, int count, bool is_steady, double *prior);

double culprit_mean_rate(const CulpritSpread *rate);

/* Log likelihood of COUNTS at their own rate: an upper bound on any fit. */
double culprit_best_fit(Counts counts);

/* Log marginal likelihood of COUNTS under one rate, and that rate's posterior. */
double culprit_fit_steady(Counts counts, CulpritSpread *rate);

/* The same for a rate that changes from OLDER to NEWER, more often up than down. */
double culprit_fit_change(Counts older, Counts newer, CulpritSpread *older_rate,
                          CulpritSpread *newer_rate);

/* Log marginal likelihood under one rate with Jeffreys' prior, in closed form. */
double culprit_fit_plain(Counts counts);

/* Log Bayes factor for PART having another rate than the rest of WHOLE. */
double culprit_fit_apart(Counts part, Counts whole);

/* log(exp(A) + exp(B)); either may be minus infinity. */
double culprit_log_add(double a, double b);

/* Kullback-Leibler divergence, in nats a run, of assuming OTHER when the rate is RATE. */
double culprit_divergence(double rate, double other);
