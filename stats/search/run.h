/* One run of a search: what is asked of a worker, and what comes back. */
#pragma once
#include "stats/counts.h"
#include "stats/search/graph.h"

#include <stdbool.h>

#define NO_WORKER SIZE_MAX

/* What a run says about its point. Those before READING_LAB_FAULT count toward the budget. */
typedef enum {
    READING_PASS,
    READING_FAIL,
    READING_UNTESTABLE, /* it does not build or boot, or the test cannot judge it */
    READING_SET_ASIDE,  /* it ran but says nothing, like a failure with another signature */
    READING_LAB_FAULT,
    READING_RETRY, /* it says nothing, and the same point runs again */
    READING_COUNT,
} Reading;

static inline bool reading_is_result(Reading reading)
{
    return reading == READING_PASS || reading == READING_FAIL;
}

static inline Counts reading_counts(Reading reading)
{
    return (Counts){ .failed = reading == READING_FAIL, .passed = reading == READING_PASS };
}

/* What kept a run from giving a result. */
typedef enum { TROUBLE_NONE, TROUBLE_BUILD, TROUBLE_SKIP, TROUBLE_ABORT } Trouble;

/* How a worker came to the point. Its first build is a full one. */
typedef enum { ARRIVAL_STAYED, ARRIVAL_MOVED, ARRIVAL_FIRST } Arrival;

/* Times are in seconds, or in any other one unit. */
typedef struct {
    Arrival arrival;
    double total;    /* with the checkout */
    double testing;  /* of that, in test steps */
    double building; /* of that, in the checkout and in steps that run once per visit */
} RunTimes;

/* Boards are small indices for rigs that may differ in failure rate. Workers on one machine share
 * a board. */
typedef struct {
    size_t worker; /* NO_WORKER for a run that is replayed, or was made by hand */
    size_t board;
    size_t point;
    bool clean; /* it starts with no build products */

    /* Known once it is over. */
    Reading reading;
    Trouble trouble;
    bool retires; /* its worker has had too many lab faults to go on */
    RunTimes times;
} SearchRun;
