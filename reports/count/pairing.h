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

typedef struct {
    const char *name; /* interned; "STEP/NAME" if several steps of one side have the name */
    bool present[SIDE_COUNT];
    uint64_t counts[SIDE_COUNT][OUTCOME_COUNT];
    Stratum strata[]; /* passes and failures, one table for each of the pairing's boards */
} Pair;

typedef struct {
    GPtrArray *pairs; /* of Pair, by name */
    /* Their names, if the sides are compared board by board; else one NULL. */
    GPtrArray *boards;
} Pairing;

Pairing *pairing_new(const Sample *old, const Sample *new, const PairingOptions *options);
void pairing_free(Pairing *pairing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pairing, pairing_free)

static inline Counts pair_counts(const Pair *pair, Side side)
{
    return (Counts){ pair->counts[side][OUTCOME_FAILED], pair->counts[side][OUTCOME_PASSED] };
}

/* The same with errors as `failed`, and passes and failures alike as `passed`. */
static inline Counts pair_errors(const Pair *pair, Side side)
{
    return (Counts){ pair->counts[side][OUTCOME_ERROR], counts_total(pair_counts(pair, side)) };
}
