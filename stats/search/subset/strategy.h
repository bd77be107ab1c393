/* The strategy of `reduce`: finds a minimal set of items that a failure needs. No I/O.
 *
 * Its points are sets, made up as it goes. Point 0 has no items, and point 1 has all. It finds out
 * which of the two is worse, narrows the difference down with the evidence and choices of `order`,
 * and confirms the result with a die. A "hit" is a failure, or a number nearer to the worse end.
 * All that it believes follows from the recorded runs, so a replay ends in the same state. */
#pragma once
#include "stats/search/search.h"
#include "stats/search/subset/contrast.h"
#include "stats/search/subset/necessity.h"

enum { POINT_NONE, POINT_ALL };

typedef struct {
    guint n_items;       /* at least 1 */
    const guint *groups; /* see propose_part(); borrowed */
    bool tries_mixes;    /* if neither end fails, it looks for a mix that does */
    bool has_budget;     /* it never gives up by itself */
    double confidence;
    ContrastOptions contrast;
    /* Adds a point to the search's graph, for a new set. */
    void (*add_point)(void *context, const TestSet *set);
    void *context;
} SubsetOptions;

typedef struct SubsetStrategy SubsetStrategy;

/* The search, whose graph has the two ends, owns it. */
SubsetStrategy *subset_strategy_new(Search *search, const SubsetOptions *options);

/* Adds it if it is new. A replay first adds the points of the report, in their order. */
size_t subset_point(SubsetStrategy *strategy, const TestSet *set);
const TestSet *subset_at(const SubsetStrategy *strategy, size_t point);

/* Says that the build of the run that is recorded next made this set of its own. */
void subset_note_built(SubsetStrategy *strategy, const TestSet *built);

typedef enum {
    SUBSET_SEARCHING,
    SUBSET_FOUND,
    SUBSET_INDEPENDENT,   /* the ends are alike, and so are mixes */
    SUBSET_MIXES_BROKEN,  /* the ends are alike, and too few mixes give results */
    SUBSET_MIX_IS_BETTER, /* the ends are alike, and a search can only start from one of them */
    SUBSET_NEVER_FAILS,
    SUBSET_UNTESTABLE,  /* too little builds or runs */
    SUBSET_UNCONFIRMED, /* it gave up */
} SubsetStatus;

typedef struct {
    guint item;
    bool is_absent;  /* the failure needs it left out */
    bool is_support; /* see is_support() */
    size_t rival;    /* the point that differs in it; NO_POINT if none could be built */
    RivalScore score;
} SubsetCulprit;

typedef struct {
    SubsetStatus status;
    bool is_confirming;
    GArray *culprits;      /* of SubsetCulprit; empty unless found */
    TestSet *smallest;     /* the least difference from an end that seems to fail; or NULL */
    bool is_inverted;      /* that end has all items, so `smallest` is what is left out */
    size_t point;          /* of `smallest`; NO_POINT if it has not run as such */
    TestSet *implied;      /* what the build changes besides `smallest`; or NULL */
    Counts confirming;     /* the hits of its blocks */
    double p;              /* the highest of the rivals' */
    const TestSet *better; /* borrowed; the mix of SUBSET_MIX_IS_BETTER, or NULL */
    guint broken;          /* sets */
} SubsetFindings;

SubsetFindings subset_findings(SubsetStrategy *strategy);
void subset_findings_clear(SubsetFindings *findings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SubsetFindings, subset_findings_clear)
