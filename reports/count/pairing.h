/* Matches the cases of two samples by name. */
#pragma once
#include "reports/count/sample.h"
#include "stats/stratified.h"

typedef enum { SIDE_OLD, SIDE_NEW, SIDE_COUNT } Side;

static inline const char *side_name(Side side)
{
    return side == SIDE_OLD ? "old" : "new";
}

typedef struct {
    char **remove_tags; /* "board" makes "test[board=juno]" the case "test"; may be NULL */
    char **only_cases;  /* globs; NULL: every case */
    bool pool_boards;
    bool with_steps; /* a step with parsed cases is a case too */
} PairingOptions;

/* What one step on one board did in one case. */
typedef struct {
    Side side;
    unsigned board;     /* its place among the pairing's */
    unsigned own_board; /* its place among the sample's */
    bool is_outside_cases;
    const char *step, *name; /* case_name_intern() */
    const Series *series;
} PairSource;

typedef struct {
    const char *name;    /* interned; "STEP/NAME" if several steps of one side have the name */
    const char *subject; /* of a check: its case or step, or "" */
    Measure measure;
    bool present[SIDE_COUNT];
    bool is_outside_cases; /* it stands for a suite's crashes and lost results */
    uint64_t counts[SIDE_COUNT][OUTCOME_COUNT];
    GSList *sources;  /* of PairSource */
    Stratum strata[]; /* passes and failures, one table for each of the pairing's boards */
} Pair;

typedef struct {
    GPtrArray *pairs; /* of Pair: the cases, by name */
    /* Of Pair: the other measures, where both sides have them and either has had the trouble. Their
     * names are like "boot (aborts)". */
    GPtrArray *checks;
    /* Their names, if the sides are compared board by board; else one NULL. */
    GPtrArray *boards;
    GArray *sources, *check_sources; /* private */
} Pairing;

Pairing *pairing_new(const Sample *old, const Sample *new, const PairingOptions *options);
void pairing_free(Pairing *pairing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pairing, pairing_free)

static inline Counts pair_counts(const Pair *pair, Side side)
{
    return (Counts){ pair->counts[side][OUTCOME_FAILED], pair->counts[side][OUTCOME_PASSED] };
}

/* What the pair's measure makes of a case's passes, failures and errors. */
static inline Counts pair_measure(const Pair *pair, Counts judged, uint64_t errors)
{
    return pair->measure == MEASURE_ERRORS ? (Counts){ errors, counts_total(judged) } : judged;
}

/* A case's errors as `failed`, and its passes and failures alike as `passed`. */
static inline Counts pair_errors(const Pair *pair, Side side)
{
    return (Counts){ pair->counts[side][OUTCOME_ERROR], counts_total(pair_counts(pair, side)) };
}
