/* The inside of a SubsetStrategy. strategy.c learns from runs, and strategy_next.c chooses them. */
#pragma once
#include "stats/search/subset/halves.h"
#include "stats/search/subset/ledger.h"
#include "stats/search/subset/strategy.h"
#include "stats/search/subset/trail.h"

/* In items. The rivals of a candidate take memory by the square of its size. */
enum { LARGEST_CANDIDATE = 2000 };

typedef enum {
    PHASE_OPENING,  /* until one end fails and the other seems not to */
    PHASE_CONTRAST, /* the rig or the builds have given cause for doubt, so that must be shown */
    PHASE_HALVES,   /* the ends are alike, but a mix may differ */
    PHASE_NARROWING,
} SubsetPhase;

typedef struct {
    Bet bet;
    size_t point, worker;
    Counts hits;
} SubsetBlock;

struct SubsetStrategy {
    Search *search;
    SubsetOptions options;
    GPtrArray *sets;    /* by point; the table's keys */
    GHashTable *points; /* from a set to its point */
    TestSet *built;     /* of the coming run; or NULL */
    bool rewrites;      /* some build has changed its set */

    SubsetStatus status;
    SubsetPhase phase;
    uint64_t results;
    bool only_clean;

    /* The search is from the better end, the base, to a set that is worse, the top. Ledgers, the
     * trail and the necessity know a set by how it differs from the base. */
    bool is_inverted;      /* the base has all items */
    SetLedger *ledgers[2]; /* by `is_inverted` */
    size_t pair[2];        /* the points being contrasted, or the base and the top */
    Contrast *contrast;
    Halves *halves;     /* NULL until the ends are found alike */
    bool is_contrasted; /* the pair was shown to differ */
    Trail *trail;       /* NULL before the narrowing */
    bool is_sweeping;
    guint broken_streak; /* sets that broke since the suspects last changed */
    Necessity *necessities[2];
    GArray *blocks; /* the open ones */
    uint64_t last_block;
    SubsetFindings found; /* its `culprits` are NULL until there are some */

    /* These only guide the choice of runs. */
    size_t *pending; /* by worker: its point; or NO_POINT */
    GRand *random;
};

/* How the set differs from the base. That also turns a difference back into a set. */
TestSet *subset_difference(const SubsetStrategy *strategy, const TestSet *set);

static inline SetLedger *subset_ledger(const SubsetStrategy *strategy)
{
    return strategy->ledgers[strategy->is_inverted];
}

/* A Strategy's `next`. */
size_t subset_next(void *self, SearchRun *idle);
