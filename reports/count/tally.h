/* Counts of iterations, steps and cases. Names are interned. */
#pragma once
#include "reports/file/report.h"
#include "stats/counts.h"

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
    uint64_t retried;   /* times that it took more than one attempt */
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
     * otherwise; after that it is in `earlier_aborts`, and counts only if a step had already
     * failed. An abort on no particular board ends its session, so only a later session overcomes
     * it. One on a board is also overcome if the last session had a board left. */
    uint64_t verdicts[VERDICT_COUNT];
    uint64_t earlier_aborts;
    uint64_t without_skips[VERDICT_COUNT]; /* the untestable ones, had their skips no say */
    uint64_t finished;                     /* iterations that did not abort */
    double seconds;                        /* summed over those */
    Spans *by_verdict[VERDICT_COUNT];
    GPtrArray *steps;    /* of StepTally, by first appearance */
    GPtrArray *cases;    /* of CaseTally, of every step; filled by tally_finish() */
    GHashTable *commits; /* set of those seen */
    bool dirty;
    bool ends_as_asked; /* its last iteration yielded, or aborted in a step that is left out */
    GHashTable *step_index;
    Spans *bad_before_abort;
    GHashTable *final_aborts; /* from an origin to the Spans of the aborts that ended its session */
    GHashTable *retired;      /* set of the boards that aborted, each with its session's origin */
    const json_t *boards;     /* the report's "targets", borrowed while it is read */
    const char *last_origin;
    uint64_t last_number;
} Tally;

void tally_free(Tally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tally, tally_free)

Tally *tally_report(const Report *report, const StepFilter *filter, const Spans *only,
                    GError **error);

uint64_t tally_iterations(const Tally *tally);

/* Never NA: with no result, a commit is untestable. Skips have no say, unless nearly all skipped.
 */
Verdict tally_verdict(const Tally *tally, double allowed_bad_percent);

/* "OK", "returned 1", "timed out"... with the step's reason. */
char *step_result_describe(const StepResult *step);
/* The same with "returned -6" for a signal, which a --match may have been written for. */
char *step_result_describe_by_number(const StepResult *step);

/* Of a failure that no case explains; may be NULL. */
const char *step_result_message(const StepResult *step);

/* Its cases, as an array. A test step with no parsed cases is itself one, made in `itself`. */
const Case *step_result_cases(const StepResult *step, Case *itself, size_t *count);

/* The numbers that are in `only`, or all if that is NULL. Do not change the result. */
Spans *spans_chosen(const Spans *numbers, const Spans *only);

uint64_t outcomes_total(const uint64_t counts[OUTCOME_COUNT]);

static inline Counts outcomes_judged(const uint64_t counts[OUTCOME_COUNT])
{
    return (Counts){ .failed = counts[OUTCOME_FAILED], .passed = counts[OUTCOME_PASSED] };
}

/* Failures and errors, in the counts of a Case or of a tally. */
#define outcomes_wrong(counts) ((uint64_t)(counts)[OUTCOME_FAILED] + (counts)[OUTCOME_ERROR])
