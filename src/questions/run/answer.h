/* The answer to "how often does this commit fail?" */
#pragma once
#include "reports/count/breakdown.h"
#include "reports/count/failure_groups.h"
#include "reports/count/gate.h"
#include "reports/file/dead_boards.h"
#include "src/questions/run/answer_cases.h"
#include "src/questions/run/answer_metrics.h"
#include "src/questions/run/answer_timeline.h"
#include "src/questions/shared/failure_lead.h"

typedef struct {
    const StepTally *tally;
    const ShowOptions *show;
    char *command; /* NULL if it has none */
    double mean_seconds;
} RunStep;

typedef struct {
    uint64_t iteration;
    const char *step;
    char path[]; /* or a URL */
} ListedArtifact;

typedef struct {
    Selection *selection;
    Report *report; /* a shallow copy, from case_filter_report() */
    Tally *tally;

    Verdict verdict;
    double allowed_bad;         /* percent; 0 with a baseline */
    Gate *gate;                 /* NULL without a baseline */
    const Comparison *baseline; /* likewise; the gate owns it */

    const char *description, *created, *commit; /* each may be NULL */
    char *filter;        /* what was left out of the count, as typed; NULL if nothing was */
    uint64_t missing;    /* how many iterations it is short of -n */
    GArray *dead_boards; /* of DeadBoard */
    bool is_doubted;     /* only they keep the verdict from being good */
    bool dirty, cut_short;
    double mean_seconds; /* NaN if no iteration finished */

    GArray *steps; /* of RunStep, in the pipeline's order */
    Breakdown *breakdown;
    MetricTable *metrics;
    GHashTable *case_notes; /* CaseNotes by CaseTally, for the cases that have any */
    FailureGroups *failures;
    FailureLead lead;      /* for the commonest failure */
    GPtrArray *artifacts;  /* of ListedArtifact; NULL until case_export_artifacts() lists them */
    RunTimeline *timeline; /* NULL unless it is for a page */
} RunAnswer;

/* The report must outlive it. `options` and `overrides` are those of selection_new(). */
RunAnswer *run_answer_new(const Report *report, const json_t *options, json_t *overrides,
                          bool for_page, GError **error);
void run_answer_free(RunAnswer *answer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunAnswer, run_answer_free)

/* The verdict alone, of a whole report. */
Verdict run_verdict(Report *report, Tally *tally);

/* Of a RunAnswer. See docs/commands.md for the keys. */
json_t *run_json(const void *answer);
/* The same for another kind of answer, which adds a key of its own name. Takes `more`. */
json_t *run_json_as(const RunAnswer *answer, const char *kind, json_t *more);
void run_csv(const void *answer, GString *out);
/* An answer that is not good never comes out all green. */
void run_junit(const void *answer, GString *out);
