/* The posterior over which suspects are needed, as a sample of guesses.
 *
 * Suspects that took part in the same misses cannot be told apart, so they form one group, and a
 * guess names groups. The work then depends on the number of runs, hardly on that of tests. */
#pragma once
#include "stats/search/subset/evidence.h"

typedef struct {
    guint first, size; /* a stretch of OrderBelief.tests */
} SuspectGroup;

typedef struct {
    guint group;
    guint rank; /* how many earlier members of the guess are from the same group */
} GuessMember;

typedef struct {
    guint first, size; /* a stretch of OrderBelief.members */
    double weight;     /* all weights sum to 1 */
} Guess;

typedef struct {
    guint *tests;    /* the suspects by group; in each, the cheap and the late come first */
    GArray *groups;  /* of SuspectGroup */
    GArray *guesses; /* of Guess */
    GArray *members; /* of GuessMember */
    double rate;     /* the expected rate of reproduction */
} OrderBelief;

/* The same evidence and costs give the same belief. */
OrderBelief *belief_new(const OrderEvidence *evidence, const OrderCosts *costs);
void belief_free(OrderBelief *belief);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrderBelief, belief_free)
