/* The history of a culprit search, renumbered so that ancestry is cheap.
 *
 * A position is a commit's rank in a depth-first walk from NEW, first parents first and parents
 * before children. The ancestors of a commit then form a few ranges of positions. Everything inside
 * the search speaks in positions. */
#pragma once
#include "stats/search/culprit/culprit.h"

typedef struct {
    size_t start, end; /* end is excluded */
} CulpritRange;

typedef struct {
    size_t n;
    size_t *commit;   /* by position */
    size_t *position; /* by commit */
    size_t *parent_start, *parents;
    size_t *straight_from; /* where the unbranched line that leads here starts, off the spine */
    size_t old_end, new_end;
    bool *on_spine;       /* NEW's first-parent line, where every lower position is an ancestor */
    double *weight;       /* the prior, summing to 1; 0 for what is not a candidate */
    double *weight_below; /* n + 1 running sums */
    size_t n_candidates;
    GArray **ancestors; /* filled on demand */
} CulpritHistory;

/* Share it with g_rc_box_acquire(). */
CulpritHistory *culprit_history_new(const Graph *graph);
void culprit_history_free(CulpritHistory *history);

/* POSITION and its ancestors, as ascending CulpritRanges that HISTORY owns. */
const GArray *culprit_ancestors(CulpritHistory *history, size_t position);
bool culprit_ranges_hold(const GArray *ranges, size_t position);

/* Gives each position of SPAN the bits of its ancestors within SPAN. MASKS starts at span.start. */
void culprit_inherit_bits(const CulpritHistory *history, CulpritRange span, uint64_t *masks);

/* For every position, nonzero if it is POSITION or a descendant. Free with g_free(). */
uint64_t *culprit_descendants(const CulpritHistory *history, size_t position);

static inline double culprit_weight_between(const CulpritHistory *history, size_t start, size_t end)
{
    return history->weight_below[end] - history->weight_below[start];
}
