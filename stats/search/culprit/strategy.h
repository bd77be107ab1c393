/* The strategy of `bisect`: the culprit search, and the runs that confirm and check its answer.
 * No I/O. */
#pragma once
#include "stats/search/confirmation.h"
#include "stats/search/culprit/culprit.h"

typedef struct {
    const Search *search;
    CulpritOptions options;
    Culprit *culprit;
    Confirmation *confirmation;
    GArray *runs; /* of SearchRun: all that gave no lab fault, in order */

    /* Runs that no longer count. A replay sets these before the first run. */
    bool distrusts;  /* the earlier ones, which fresh runs contradicted */
    bool only_clean; /* those of incremental builds, which clean builds contradicted */

    /* Private. */
    Culprit *by_build[2]; /* know only the runs of incremental builds, and of clean ones */
    GArray *earlier;      /* of EarlierCounts */
    size_t wanted[2];     /* commits whose builds are to be kept */
    size_t next_check;    /* for runs that mislead: the number of runs at which it is due */
    bool builds_vary;     /* as of the last such check */
    bool is_checking;     /* a run that checks the answer is under way, and no other */
} CulpritStrategy;

/* Becomes the strategy of `search`, which frees it. */
CulpritStrategy *culprit_strategy_new(Search *search, const CulpritOptions *options);

/* Adds runs made before this search. Call it before any run is recorded. */
void culprit_strategy_add_earlier(CulpritStrategy *strategy, size_t commit, size_t board,
                                  Counts counts);

CulpritAnswer *culprit_strategy_answer(CulpritStrategy *strategy);

/* The randomised runs of the likeliest candidate, against the parent from which it is least well
 * told. Without a candidate that can be confirmed, its points are NO_POINT. */
ConfirmedPair culprit_strategy_confirmation(CulpritStrategy *strategy);

/* Whether the answer rests on earlier runs that fresh ones have yet to bear out. */
bool culprit_strategy_awaits_audit(const CulpritStrategy *strategy, const CulpritAnswer *found);

/* Whether any run, here or earlier, has passed or failed. */
bool culprit_strategy_has_evidence(const CulpritStrategy *strategy);

/* Whether both ends are untestable and no commit has given a result: the pipeline is at fault. */
bool culprit_strategy_is_hopeless(const CulpritStrategy *strategy);

/* What a person should run next, who stands at the last commit. Its point is NO_POINT once the
 * search is over. Their word that a commit cannot be tested is final. */
SearchRun culprit_strategy_next_by_hand(CulpritStrategy *strategy, size_t board);
