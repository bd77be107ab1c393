/* The failure rate of iterations by board, and by swept value. */
#pragma once
#include "reports/count/selection.h"
#include "stats/counts.h"

typedef struct {
    const char *name; /* interned */
    Counts counts;
    uint64_t untestable, aborted;
    bool is_tested;  /* only boards are, and only they have the next two */
    bool stands_out; /* it fails significantly more often than the other boards */
    double p;
} BreakdownRow;

/* Rows stand in the order that the user gave. Either array may be empty. */
typedef struct {
    GArray *boards, *values; /* of BreakdownRow */
} Breakdown;

/* A batch that cannot be read ends the count silently, so check the report first, as a tally does.
 */
Breakdown *breakdown_new(const Report *report, const Selection *selection);
void breakdown_free(Breakdown *breakdown);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Breakdown, breakdown_free)

/* Sets "boards" and "sweep" in an answer, each only if it has rows. */
void breakdown_write_json(const Breakdown *breakdown, json_t *answer);
