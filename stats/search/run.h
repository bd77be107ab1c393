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

/* What kept a run from giving a result. With TROUBLE_PATCH nothing ran, and no retry can help. */
typedef enum { TROUBLE_NONE, TROUBLE_BUILD, TROUBLE_SKIP, TROUBLE_ABORT, TROUBLE_PATCH } Trouble;

/* How a worker came to the point. */
typedef enum {
    ARRIVAL_STAYED,
    ARRIVAL_RETURNED, /* to a tree that has it built; the build and flash steps run again */
    ARRIVAL_MOVED,    /* it was built on top of another point */
    ARRIVAL_FRESH,    /* it was built from nothing */
    ARRIVAL_COUNT,
} Arrival;

/* What is known about building one point twice, from the least to the most. */
typedef enum {
    REBUILD_UNCHECKED,
    REBUILD_NOTHING,   /* the steps build nothing */
    REBUILD_OUTSIDE,   /* the products cannot be deleted, so each return builds them again */
    REBUILD_DECLARED,  /* the steps say that the build depends only on the checkout */
    REBUILD_SAME,      /* two builds gave the same products */
    REBUILD_DIFFERENT, /* two clean builds did not, so they may also fail at different rates */
    REBUILD_COUNT,
} Rebuild;

/* A guess at a failure rate, worth this many runs. Both are above 0. */
typedef struct {
    double failed, passed;
} RateGuess;

/* A guess at the number that two points measure. With `is_log`, all is about its logarithm. */
typedef struct {
    double middle, gap; /* between the two, and the newer minus the older */
    double noise;       /* of one run; above 0, or 0 if the bet is on failures */
    double shared;      /* the error that all runs of a block have in common */
    bool is_log;
} LevelGuess;

/* Makes a run part of a block, for which a coin chose one of two points. See confirmation.h. */
typedef struct {
    uint64_t block; /* from 1; 0 for an ordinary run */
    size_t points[2];
    RateGuess guesses[2];
    uint64_t length;   /* the most results that the block takes */
    double stake;      /* the share of the allowed error with which the pair's score starts */
    bool rebuilds;     /* the block starts with a clean build of its own */
    LevelGuess levels; /* in place of `guesses` */
    uint64_t rivals;   /* of the second point, if a die chose in place of the coin: necessity.h */
} Bet;

/* What a run shows of builds that all workers share. Starts as zeros. */
typedef struct {
    bool is_taken; /* the run began by taking one, or by waiting for one that failed */
    bool is_clean;
    double waited;  /* for it */
    double making;  /* how long it took to make, whenever that was */
    uint64_t ended; /* builds of any point, since the run before */
} SharedTimes;

/* Times are in seconds, or in any other one unit. */
typedef struct {
    Arrival arrival;
    double total;    /* with the checkout */
    double testing;  /* of that, in test steps */
    double building; /* of that, in the checkout and in steps that run once per visit */
    SharedTimes shared;
    bool leaves_cores_idle; /* its build computed on this machine, and another would have fitted */
} RunTimes;

/* Boards are small indices for rigs that may differ in failure rate. Workers on one machine share
 * a board. */
typedef struct {
    size_t worker; /* NO_WORKER for a run that is replayed, or was made by hand */
    size_t board;
    size_t point;
    uint64_t number; /* of its iteration; 0 until it has one */

    /* A strategy may ask for these. */
    bool clean_build; /* its tree was built from nothing at this point, now or before */
    bool reflash;     /* the build and flash steps run again, even if the worker stays */
    bool clean;       /* it starts with no build products */
    Bet bet;

    bool rebuilds; /* no build that is shared will do: it needs a new one */
    size_t tree;   /* of the worker's */

    /* Known once it is over, but for the arrival. */
    Reading reading;
    Trouble trouble;
    Rebuild rebuild;
    bool retires; /* its worker has had too many lab faults to go on */
    RunTimes times;
    bool is_stored; /* it comes from an earlier report, which gives only its values */
    double value;   /* in a search that follows a number: what a run that passed has measured */
} SearchRun;
