/* What the inputs have run so far in both versions, and which changed lines they have not. */
#pragma once
#include "src/questions/diverge/pair.h"
#include "stats/search/inputs/search.h"

typedef struct Coverage Coverage;

/* It marks the sites of the pair's outlines as they run. */
Coverage *coverage_new(const VersionPair *pair);
void coverage_free(Coverage *coverage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Coverage, coverage_free)

/* What these calls ran that none had, with their hints, for the report; NULL if nothing. */
json_t *coverage_news(const Coverage *coverage, Trace *const traces[SIDES]);

/* Takes in such news, which may be NULL. The caller frees the feedback's hints. */
void coverage_add(Coverage *coverage, const json_t *news, InputFeedback *feedback);

/* What counts against a changed line besides never running. Each takes in those before it. */
typedef enum {
    DOUBT_NOTHING,
    DOUBT_OUTCOMES,  /* a condition went only one way, or a call always gave one answer */
    DOUBT_CONSTANTS, /* only a constant changed, and no input has shown that */
} CoverageDoubt;

/* "changed_lines", in reach of the function, and the "missed_lines" among them, each with its
 * "reason". Empty if a version has no outline. */
json_t *coverage_summary(const Coverage *coverage, CoverageDoubt doubt);
