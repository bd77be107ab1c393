/* What a page of a run needs beyond its answer. It is read from a bounded number of iterations. */
#pragma once
#include "reports/count/failure_groups.h"
#include "reports/count/log_cut.h"

enum { TIMELINE_COLUMNS = 100 };

/* Neighbouring iterations share a column. */
typedef struct {
    Span numbers;
    uint64_t verdicts[VERDICT_COUNT];
    double shortest, median, longest; /* seconds; 0 if none of its iterations was timed */
} TimelineColumn;

/* In a column, a case or a board has one mark. */
enum {
    MARK_ABSENT = ' ',
    MARK_PASSED = '.',
    MARK_SKIPPED = 's',
    MARK_ERROR = '#',
    MARK_FAILED = '1', /* to '4', in quarters of the highest failure rate in its row */
    MARK_FAILED_LEVELS = 4,
};

typedef struct {
    const char *name;
    char *ending;         /* "returned 1" */
    LogCut log;           /* around the first case that went wrong, if any did */
    size_t n_wrong_cases; /* that failed or had an error */
    CaseSet *wrong_cases; /* the first of them */
} StepExcerpt;

typedef struct {
    uint64_t number;
    Verdict verdict;
    const char *board; /* may be NULL */
    GArray *steps;     /* of StepExcerpt */
} IterationExcerpt;

/* One failure of one case, or of a step outside its cases. */
typedef struct {
    uint64_t number;
    const char *board; /* may be NULL */
    const char *name;  /* interned: the case's, or the step's */
    char *message;     /* may be NULL */
    size_t index;      /* in the timeline's list */
    LogCut log;
} FailureExcerpt;

typedef struct {
    TimelineColumn columns[TIMELINE_COLUMNS];
    size_t n_columns;
    size_t n_timed;   /* iterations; in a long run, just the first few of some columns */
    GPtrArray *cases; /* of CaseTally, those that went wrong most first */
    size_t
        n_marked; /* so many of them have marks: those that went wrong, or all of a small suite */
    GHashTable *rows; /* private */
    /* Of IterationExcerpt, by number: the first iterations that were not good, and one that was. */
    GArray *excerpts;
    GPtrArray *failures;    /* of FailureExcerpt */
    GHashTable *failure_of; /* private */
} RunTimeline;

RunTimeline *run_timeline_new(const Report *report, const Tally *tally,
                              const FailureGroups *failures, GError **error);
void run_timeline_free(RunTimeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunTimeline, run_timeline_free)

/* A mark for each column, of a CaseTally or of a board's interned name; "" if it has none. */
const char *run_timeline_marks(const RunTimeline *timeline, const void *owner);

/* The first iteration in which a case with marks went wrong; 0 if there is none. */
uint64_t run_timeline_first_wrong(const RunTimeline *timeline, const CaseTally *item);

/* An example of a CaseTally, a FailureGroup or a FailureCluster; NULL if there is none. */
const FailureExcerpt *run_timeline_failure(const RunTimeline *timeline, const void *owner);

/* The parts of run_timeline_new() that decode whole iterations. */
bool run_timeline_read_times(RunTimeline *timeline, const Report *report, const Tally *tally,
                             GError **error);
bool run_timeline_read_logs(RunTimeline *timeline, const Report *report, const Tally *tally,
                            GError **error);
bool run_timeline_read_failures(RunTimeline *timeline, const Report *report, const Tally *tally,
                                const FailureGroups *failures, GError **error);
