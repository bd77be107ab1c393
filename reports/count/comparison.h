/* Did failure rates change between two samples? */
#pragma once
#include "reports/count/pairing.h"
#include "stats/correction.h"

/* The enums follow the order of the names. */
#define TEST_NAMES "fisher|boschloo|barnard"
#define CORRECTION_NAMES "holm|fdr|none"
typedef enum { TEST_FISHER, TEST_BOSCHLOO, TEST_BARNARD } ExactTest;
typedef enum { CORRECTION_HOLM, CORRECTION_FDR, CORRECTION_NONE } Correction;

#define DEFAULT_ALPHA 0.05
#define DEFAULT_POWER 0.8

/* All but `alpha` default to zero. */
typedef struct {
    double alpha;
    ExactTest test;
    Correction correction;
    bool one_sided;       /* look for regressions alone, with Fisher's test */
    bool non_significant; /* show every shared case; a single one always is */
    PairingOptions pairing;
} CompareOptions;

typedef enum {
    CHANGE_UNTESTED, /* there are no passes or failures to set against each other */
    CHANGE_NOT_SIGNIFICANT,
    CHANGE_IMPROVEMENT,
    CHANGE_REGRESSION,
    CHANGE_BROKEN, /* it used to pass, and now only errors */
    CHANGE_COUNT,
} Change;

typedef struct {
    const Pair *pair;
    double p, p_adjusted;
    double delta; /* the new failure rate minus the old */
    Interval delta_interval;
    Change change;
} Finding;

typedef struct {
    const Sample *sides[SIDE_COUNT]; /* borrowed, like the lists in the options */
    CompareOptions options;
    Pairing *pairing;
    GArray *findings; /* of Finding, for each case that both sides have */
    size_t changes[CHANGE_COUNT];
} Comparison;

/* Fails if the chosen test cannot take these samples. */
Comparison *comparison_new(const Sample *old, const Sample *new, const CompareOptions *options,
                           GError **error);
void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

/* BAD for a regression or a broken case, UNTESTABLE with nothing to compare, else GOOD. */
Verdict comparison_verdict(const Comparison *comparison);

/* The answer, as docs/compare.md describes it. A brief one is enough for text, and far smaller:
 * cases that are only counted there have no name, and those with equal counts are one object. */
json_t *comparison_to_json(const Comparison *comparison, bool is_brief);
