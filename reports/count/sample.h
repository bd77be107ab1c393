/* One side of a comparison: the outcomes of every test step and case, board by board. Names are
 * interned. */
#pragma once
#include "reports/count/metric_table.h"
#include "reports/count/series.h"
#include "reports/file/id_set.h"
#include "reports/file/report.h"
#include "src/model/step_faults.h"
#include "stats/counts.h"

/* What a comparison counts as `failed`. The first are the kinds of StepFault. */
typedef enum {
    MEASURE_BAD_ITERATIONS = STEP_FAULT_KINDS,
    MEASURE_UNTESTABLE_ITERATIONS,
    MEASURE_ERRORS,   /* of a case */
    MEASURE_FAILURES, /* of a case */
} Measure;

/* As JSON has it: "aborts", "bad-iterations"... */
const char *measure_name(Measure measure);

typedef struct {
    const char *name;
    bool unnamed; /* known only by its place */
    Series series;
} SampleCase;

/* Something that is counted once an iteration, whatever the cases are called. */
typedef struct {
    const char *step; /* "" for the whole iteration */
    Measure measure;
    Series series;
} SampleCheck;

/* One step on one board. */
typedef struct {
    const char *name;
    Series whole;
    /* Of the step apart from its named cases: it fails by a crash, a hang or a bail-out. */
    Series own;
    bool is_suite;     /* its results were parsed, even if no case came of it */
    GArray *cases;     /* of SampleCase */
    GHashTable *index; /* private */
} SampleStep;

typedef struct {
    const char *name; /* "" if the iterations name no board */
    Counts iterations;
    GArray *checks;    /* of SampleCheck */
    GPtrArray *steps;  /* of SampleStep */
    GHashTable *index; /* private */
} SampleBoard;

typedef struct {
    char *name;               /* as the user would call this side */
    const StepFilter *filter; /* borrowed; may be NULL */
    const Spans *only;        /* borrowed: the iterations to take of a report; NULL for all */
    GPtrArray *boards;        /* of SampleBoard */
    History history;          /* of every series */
    GPtrArray *commits;
    GHashTable *categories; /* by name, of every step met, whatever the filter says */
    bool dirty;
    bool lacks_dirty_failures; /* bad iterations were left out for being dirty */
    uint64_t lost_passes;      /* a background step or the naps failed, so they do not count */
    bool has_lapsed_failure;   /* private */
    bool has_cases;            /* parsed ones */
    uint64_t iterations;
    uint64_t unjudged;    /* of those, the ones that were neither good nor bad */
    uint64_t repeated;    /* of those again, lab faults and others that were run again */
    uint64_t in_rounds;   /* iterations that `compare` ran in a random order */
    uint64_t duplicates;  /* left out, because they had been counted before */
    uint64_t aborted;     /* in its reports, whether or not they were left out */
    char **steps_given;   /* the words that gave its pipeline to `run`; NULL if not known */
    GPtrArray *notes;     /* sentences that a reader of the comparison should see */
    char *shortfall;      /* a sentence on why it cannot vouch for a commit; or NULL */
    bool is_unfinished;   /* one of its runs lacks some of its -n */
    bool is_format_1;     /* version 0.1.0 judged it, and that answer stands */
    MetricTable *metrics; /* owned; set it before adding reports, to have their values too */
    bool has_measurements;
    uint64_t timed;        /* good iterations whose tests ran a command */
    double timed_seconds;  /* of those tests */
    const char *condition; /* of its runs, which may be plain; NULL if it has only counts */
} Sample;

static inline double sample_mean_seconds(const Sample *sample)
{
    return sample->timed_seconds / (double)sample->timed;
}

Sample *sample_new(const char *name, const StepFilter *filter);
void sample_free(Sample *sample);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sample, sample_free)

/* Adds `count` iterations with this result. */
void sample_add(Sample *sample, const Iteration *like, uint64_t count);

/* Adds a report's iterations: with `commit`, only those of that commit, unchanged. Those already in
 * `seen`, which both sides should share, are left out. `seen` may be NULL, and must be with `only`.
 */
bool sample_add_report(Sample *sample, const Report *report, const char *commit, IdSet *seen,
                       GError **error);

/* Adds the outcomes of a test that is known only by its counts. */
void sample_add_counts(Sample *sample, const char *step, Counts counts);

/* Fails, naming the nearest step, if a pattern of their filter matches no step of either. */
bool samples_check_filter(const Sample *old, const Sample *new, const StepFilter *filter,
                          GError **error);

/* Fails if it ran under another condition than that one. NULL fits any. */
bool sample_check_condition(const Sample *sample, const char *condition, GError **error);

/* Adds it, unless it has the same. */
void sample_note(Sample *sample, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Sets `shortfall`, unless it has one. */
void sample_falls_short(Sample *sample, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* For keeping a baseline in a report. What is malformed reads as nothing. */
json_t *sample_to_json(const Sample *sample);
Sample *sample_from_json(const json_t *json);
