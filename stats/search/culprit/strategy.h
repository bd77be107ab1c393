/* The strategy of `bisect`: the culprit search, and the runs that check its answer. No I/O. */
#pragma once
#include "stats/search/culprit/culprit.h"
#include "stats/search/search.h"

typedef struct {
    const Search *search;
    CulpritOptions options;
    Culprit *culprit;
    bool distrusts; /* fresh runs contradicted the earlier ones, which no longer count */

    /* Private. */
    Counts *earlier;  /* by commit; NULL if none count */
    Culprit *fresh;   /* then the same search without them */
    bool is_checking; /* a run that checks the answer is under way, and no other */
} CulpritStrategy;

/* Becomes the strategy of `search`, which frees it and whose workers and switch cost it uses. */
CulpritStrategy *culprit_strategy_new(Search *search, const CulpritOptions *options);

/* Adds runs made before this search. Call it before any run is recorded. */
void culprit_strategy_add_earlier(CulpritStrategy *strategy, size_t commit, size_t board,
                                  Counts counts);

CulpritAnswer *culprit_strategy_answer(CulpritStrategy *strategy);

/* Whether the answer rests on earlier runs that fresh ones have yet to bear out. */
bool culprit_strategy_awaits_audit(const CulpritStrategy *strategy, const CulpritAnswer *found);

/* Whether any run, here or earlier, has passed or failed. */
bool culprit_strategy_has_evidence(const CulpritStrategy *strategy);

/* Whether both ends are untestable and no commit has given a result: the pipeline is at fault. */
bool culprit_strategy_is_hopeless(const CulpritStrategy *strategy);

/* What a person should run next, who stands at the last commit; NO_POINT once the search is over.
 * Their word that a commit cannot be tested is final. */
size_t culprit_strategy_next_by_hand(CulpritStrategy *strategy, size_t board);
