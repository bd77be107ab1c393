/* Finds the earlier tests that make a victim fail, or that it needs in order to pass. No I/O.
 *
 * A "hit" is a run in which the victim does what it does in the whole order and not alone.
 * Trials come one at a time, since runs of one suite share files and databases. */
#pragma once
#include "stats/counts.h"
#include "stats/search/subset/set.h"

typedef struct OrderSearch OrderSearch;

typedef enum {
    ORDER_PASS,
    ORDER_FAIL,
    ORDER_UNKNOWN, /* the victim gave no result */
} OrderResult;

typedef enum {
    ORDER_REPRODUCE, /* the whole order */
    ORDER_ALONE,
    ORDER_SCAN, /* see scan.h */
    ORDER_REDUCE,
    ORDER_CONFIRM,
    /* Runs before and after the search, which never asks for them itself. */
    ORDER_FIRST_RUN,
    ORDER_CONTROL,
    ORDER_CHECK_COMMAND,
} OrderPurpose;

typedef struct {
    OrderPurpose purpose;
    GArray *tests; /* of guint: places in the whole order, to run before the victim */
    /* Scans alone, else empty: for each run of the victim, how many of `tests` come before it.
     * The run ends as soon as the victim gives `stop_at`. */
    GArray *probes;
    OrderResult stop_at;
} OrderTrial;

OrderTrial *order_trial_new(OrderPurpose purpose);
/* The same, but it takes these tests. */
OrderTrial *order_trial_of(OrderPurpose purpose, TestSet *tests);
void order_trial_free(OrderTrial *trial);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrderTrial, order_trial_free)

typedef enum {
    ORDER_SEARCHING,
    ORDER_FOUND,
    ORDER_FLAKY,        /* it fails about as often alone as in order */
    ORDER_ALWAYS_FAILS, /* alone and in order */
    ORDER_NEVER_FAILS,  /* likewise */
    ORDER_UNTESTABLE,   /* several runs in a row gave no result */
    ORDER_UNCONFIRMED,  /* the failure is too rare, or no set stood up to confirmation */
} OrderStatus;

typedef struct {
    OrderStatus status;
    bool inverted;           /* the other tests make the victim pass */
    const TestSet *smallest; /* the smallest set that hit, borrowed; NULL before any did */
    bool minimal;            /* found, and each culprit was seen to be needed */
    Counts alone, in_order;
    Counts confirming; /* runs of `smallest` after the one that singled it out */
    double rate;       /* of hits, in runs that had all of `smallest`; NaN without it */
    double p;          /* Fisher's test of `alone` against `confirming` if found, else `in_order` */
} OrderFindings;

/* `tests` come before the victim. `can_scan`: the runner can repeat the victim within a run. */
OrderSearch *order_search_new(guint tests, bool can_scan);
void order_search_free(OrderSearch *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrderSearch, order_search_free)

/* NULL when the search is over. It changes nothing, so replaying needs no call to it. */
OrderTrial *order_search_next(const OrderSearch *search, const OrderCosts *costs);

/* `result` is the victim's last; for a scan, `probes_run` says how often it ran. False, with
 * nothing learnt, for a trial that this search could not have proposed. */
bool order_search_record(OrderSearch *search, const OrderTrial *trial, OrderResult result,
                         guint probes_run);

/* Gives a search that ended as untestable another try. */
void order_search_retry(OrderSearch *search);

OrderFindings order_search_findings(const OrderSearch *search);
