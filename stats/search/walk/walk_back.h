/* For a search that was given no good commit: is OLD far enough back? It runs both ends until OLD
 * seems to fail much less than NEW, and then hands over to the culprit search. No I/O.
 *
 * Neither mistake can give a wrong answer. A good OLD that is passed over stays within the longer
 * range. A bad one that is taken for good shows no change, and the walk goes on. */
#pragma once
#include "stats/search/culprit/strategy.h"

typedef enum {
    WALK_JUDGING,
    WALK_ARRIVED, /* the culprit search has the word */
    WALK_FURTHER,
    WALK_NEVER_FAILS, /* NEW fails less often than the smallest change */
} WalkStatus;

typedef struct {
    bool is_last;           /* history goes no further */
    bool stops_at_obstacle; /* an untestable OLD ends the walk */
    bool is_marked;         /* OLD has passed once, so the culprit search starts at once */
} WalkLimits;

typedef struct WalkBack WalkBack;

/* Wraps `culprit`, the strategy of `search`, which frees both. Call it before any run. */
WalkBack *walk_back_new(Search *search, CulpritStrategy *culprit, WalkLimits limits);

WalkStatus walk_back_status(const WalkBack *walk);

/* The end to run while it is judging, for someone who is at that point. */
size_t walk_back_next_end(const WalkBack *walk, size_t at);
