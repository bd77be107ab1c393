/* A simulated test suite, for running the real order search against. */
#pragma once
#include "stats/search/subset/order.h"

typedef enum {
    SUITE_ALL_NEEDED, /* the planted tests pollute together */
    SUITE_ANY_ONE,    /* each pollutes by itself */
    SUITE_LEAK,       /* any `planted` tests do, together */
    SUITE_CLEANED,    /* they pollute and clean up by turns; an odd number leaves it polluted */
    SUITE_IN_SEQUENCE /* all are needed, and in their order */
} SuiteKind;

typedef struct {
    SuiteKind kind;
    guint tests, planted;
    double rate;       /* of hits in a polluted run */
    double alone_rate; /* of hits in any other */
    double unknown_rate;
    bool inverted; /* a hit is a pass */
    bool can_scan;
    bool victim_caches;      /* within a run, it repeats its first result */
    const double *durations; /* NULL: 1 each */
    bool hides_durations;    /* from the search */
    double start_cost;
} Suite;

typedef struct {
    OrderStatus status;
    bool exact; /* found, in the right mode, and a minimal set that pollutes */
    guint runs;
    double cost; /* without the first run */
} SuiteOutcome;

/* Sees every run. */
typedef void (*SuiteObserver)(const OrderSearch *search, const OrderTrial *trial,
                              OrderResult result, guint probes_run, void *context);

/* Plants the tests at random and searches to the end. `observe` may be NULL. */
SuiteOutcome suite_search(const Suite *suite, guint32 seed, SuiteObserver observe, void *context);
