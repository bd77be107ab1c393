/* Counts of iterations, steps and cases. Names are interned. */
#pragma once
#include "reports/file/report.h"

/* Iterations in which a step ended in the same way. */
typedef struct {
    char *what; /* "returned 1" */
    Verdict verdict;
    bool passed;
    Spans *numbers;
} StepEnding;

typedef struct {
    const char *name, *cat, *class_name;
    bool is_test;
    unsigned depth; /* macros around it */
    uint64_t outcomes[OUTCOME_COUNT];
    uint64_t verdicts[VERDICT_COUNT];
    uint64_t timed_out, attempts;
    double seconds;     /* summed */
    GPtrArray *endings; /* of StepEnding */
    GHashTable *ending_index;
    GPtrArray *cases; /* of CaseTally; a test step with no parsed cases is itself one */
    GHashTable *case_index;
} StepTally;

typedef struct {
    const char *name;
    /* What to show and to compare by: "STEP/NAME" if several steps have the name. */
    const char *label;
    const StepTally *step;
    uint64_t counts[OUTCOME_COUNT];
    size_t position; /* in its step's list */
} CaseTally;

typedef struct {
    const StepFilter *filter; /* borrowed; may be NULL */
    const Spans *only;        /* borrowed; NULL: every iteration */
    /* Iterations by verdict. One that aborted counts as abort only while no later one has ended
     * otherwise; after that it is in `overcome`, and counts only if a step had already failed.
     * An abort on no particular board ends its sitting, so only a later sitting overcomes it.
     * One on a board is also overcome if the last sitting had a board left. */
    uint64_t verdicts[VERDICT_COUNT];
    uint64_t overcome;
    uint64_t finished; /* iterations that did not abort */
    double seconds;    /* summed over those */
    Spans *by_verdict[VERDICT_COUNT];
    GPtrArray *steps;    /* of StepTally, by first appearance */
    GPtrArray *cases;    /* of CaseTally, of every step; filled by tally_finish() */
    GHashTable *commits; /* set of those seen */
    bool dirty;
    GHashTable *step_index;
    Spans *bad_before_abort;
    GHashTable *final_aborts; /* from an origin to the Spans of the aborts that ended its sitting */
    GHashTable *retired;      /* set of the boards that aborted, each with its sitting's origin */
    const json_t *boards;     /* the report's "targets", borrowed while it is read */
    const char *last_origin;
    uint64_t last_number;
} Tally;

void tally_free(Tally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tally, tally_free)

Tally *tally_report(const Report *report, const StepFilter *filter, const Spans *only,
                    GError **error);

uint64_t tally_iterations(const Tally *tally);

/* Never NA: with no result, a commit is untestable. */
Verdict tally_verdict(const Tally *tally, double allowed_bad_percent);

/* "OK", "returned 1", "timed out"... with the step's reason. */
char *step_result_describe(const StepResult *step);
