/* One side of a comparison: the outcomes of every test step and case, board by board. Names are
 * interned. */
#pragma once
#include "reports/file/id_set.h"
#include "reports/file/report.h"
#include "stats/counts.h"

typedef struct {
    const char *name;
    uint64_t counts[OUTCOME_COUNT];
    bool unnamed; /* known only by its place */
} SampleCase;

/* One step on one board. */
typedef struct {
    const char *name;
    uint64_t counts[OUTCOME_COUNT]; /* of the step itself */
    /* Of the step apart from its named cases: it fails by a crash, a hang or a bail-out. */
    uint64_t own[OUTCOME_COUNT];
    bool is_suite;     /* its results were parsed, even if no case came of it */
    GArray *cases;     /* of SampleCase */
    GHashTable *index; /* private */
} SampleStep;

typedef struct {
    const char *name; /* "" if the iterations name no board */
    Counts iterations;
    GPtrArray *steps;  /* of SampleStep */
    GHashTable *index; /* private */
} SampleBoard;

typedef struct {
    char *name;               /* as the user would call this side */
    const StepFilter *filter; /* borrowed; may be NULL */
    const Spans *only;        /* borrowed: the iterations to take of a report; NULL for all */
    GPtrArray *boards;        /* of SampleBoard */
    GPtrArray *commits;
    GHashTable *categories; /* by name, of every step met, whatever the filter says */
    bool dirty;
    bool has_cases; /* parsed ones */
    uint64_t iterations;
    uint64_t unjudged;   /* of those, the ones that were neither good nor bad */
    uint64_t duplicates; /* left out, because they had been counted before */
    GPtrArray *notes;    /* sentences that a reader of the comparison should see */
} Sample;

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

void sample_note(Sample *sample, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* For keeping a baseline in a report. What is malformed reads as nothing. */
json_t *sample_to_json(const Sample *sample);
Sample *sample_from_json(const json_t *json);
