/* What the runs so far say about which tests are needed.
 *
 * The model: some unknown tests are all needed, and a run that has them all is a hit at an
 * unknown rate. So a hit is proof, and a miss only a hint. Every trial is a subset of the last
 * hit, which keeps that set a true reproduction even where the model is wrong: with alternative
 * polluters, or tests that clean up. */
#pragma once
#include "stats/search/subset/set.h"

typedef struct {
    double always; /* the weight of a failure that always reproduces; other rates share the rest */
    double tail;   /* beyond three needed tests, the chance of a number falls with this power */
} EvidencePrior;

typedef struct {
    EvidencePrior prior;
    guint tests;       /* before the victim */
    TestSet *suspects; /* the smallest set that hit */
    GPtrArray *misses; /* of TestSet: each miss, cut down to the suspects; never empty or all */
    guint hits;
    guint full_misses; /* misses that had every suspect */
} OrderEvidence;

OrderEvidence *evidence_new(guint tests);
void evidence_free(OrderEvidence *evidence);

/* A set that hit is a subset of the suspects, and not empty. */
void evidence_add(OrderEvidence *evidence, const TestSet *set, bool hit);

/* The chance of all the runs, if just `covering` of the partial misses had every needed test.
 * `rate`, which may be NULL, gets the expected rate of reproduction in that case. */
double evidence_log_likelihood(const OrderEvidence *evidence, guint covering, double *rate);

/* The prior odds of a given set of `size + 1` tests against a given set of `size`. */
double evidence_growth_odds(const OrderEvidence *evidence, guint size);

/* For each suspect, by position, how many misses lacked just that one. */
guint *evidence_missed_without(const OrderEvidence *evidence);

/* The share of hits among the runs that had every suspect. */
double evidence_rate(const OrderEvidence *evidence);

/* The odds that some suspect is not needed. `weakest` gets the likeliest one's position. */
double evidence_spare_odds(const OrderEvidence *evidence, guint *weakest);
