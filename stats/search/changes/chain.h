/* Beliefs about a failure rate that is constant but for a few changes: a hidden Markov chain over
 * the commits tested, with the rate on a grid. */
#pragma once
#include <stddef.h>

/* The grid is even in asin(sqrt(rate)), where a step is equally hard to see at any rate. */
enum { RATE_LEVELS = 49 };

typedef struct {
    size_t position;
    double likelihood[RATE_LEVELS];

    /* Set by rate_chain_solve(). */
    double belief[RATE_LEVELS]; /* in each rate at this commit */
    double change;              /* that the rate changed since the link before; 0 for the first */
    double large_change;        /* the part of that which is at least `large` */
    double forward[RATE_LEVELS], backward[RATE_LEVELS];
} RateLink;

/* Counts may be fractions. */
void rate_link_set_counts(RateLink *link, double passed, double failed);

/* A change is large if it is at least both of these. */
typedef struct {
    double angle;      /* a distance in asin(sqrt(rate)) */
    double difference; /* of the rates */
} LargeChange;

/* `links` are in order of position. `hazard` is the prior chance of a change at each commit. */
void rate_chain_solve(RateLink *const *links, size_t count, double hazard, LargeChange large);

void rate_belief_moments(const double belief[RATE_LEVELS], double *mean, double *variance);

/* What one more run would tell of the rate, in nats. */
double rate_belief_information(const double belief[RATE_LEVELS]);
