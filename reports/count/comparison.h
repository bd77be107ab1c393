/* Did failure rates change between two samples? */
#pragma once
#include "reports/count/pairing.h"

/* The choices of --test and --correction, in the order of the enums. */
#define TEST_NAMES "fisher|boschloo|barnard"
#define CORRECTION_NAMES "holm|fdr|none"
typedef enum { TEST_FISHER, TEST_BOSCHLOO, TEST_BARNARD } ExactTest;
typedef enum { CORRECTION_HOLM, CORRECTION_FDR, CORRECTION_NONE } Correction;

#define DEFAULT_ALPHA 0.05
#define DEFAULT_POWER 0.8

typedef struct {
    size_t count; /* of --metric. With any, both samples must have `metrics` */
    bool higher_is_better;
    double smallest_change; /* a share of the old level; NaN if not given */
    GPtrArray *neighbours;  /* a MetricTable for each commit just before OLD, in order; or NULL */
} MetricOptions;

typedef struct ComparedMetric ComparedMetric; /* see metric_comparison.h */

/* All but `alpha` default to zero. */
typedef struct {
    double alpha;
    ExactTest test;
    Correction correction;
    bool one_sided;       /* look for regressions alone, with Fisher's test */
    bool non_significant; /* show every shared case; a single one always is */
    PairingOptions pairing;
    MetricOptions metrics;
} CompareOptions;

/* The most notable first. */
typedef enum {
    CHANGE_REGRESSION,
    CHANGE_BROKEN, /* it used to pass, and now only errors */
    CHANGE_IMPROVEMENT,
    CHANGE_NOT_SIGNIFICANT,
    CHANGE_ONLY_NEW,
    CHANGE_ONLY_OLD,
    CHANGE_UNTESTED,      /* there are no passes or failures to set against each other */
    CHANGE_LESS_TESTABLE, /* significantly more iterations are untestable */
    CHANGE_COUNT,
} Change;

/* As JSON, CSV and JUnit spell them. */
extern const char *const change_names[CHANGE_COUNT];

/* A sign, within stored runs, that the rig made their difference. */
typedef struct {
    enum {
        DOUBT_NONE,
        DOUBT_STRETCH, /* a part of `side` differs from the rest of it */
        DOUBT_BOARDS,  /* the boards changed in opposite directions */
    } kind;
    double p; /* of the difference, allowing for that */
    Side side;
    Counts stretch;
} RigDoubt;

/* A case or a check. The numbers are 0 for a case that only one side has. */
typedef struct {
    const Pair *pair;
    Change change;
    double p, p_adjusted;
    double delta; /* the new failure rate minus the old */
    Interval delta_interval;
    double design_effect; /* above 1 if its failures cluster: so many runs tell as much as one */
    /* For stored runs. */
    double plain_p; /* if they were independent runs on a steady rig */
    RigDoubt doubt;
} ComparedCase;

static inline bool change_is_significant(Change change)
{
    return change == CHANGE_REGRESSION || change == CHANGE_IMPROVEMENT;
}

/* Whether both sides have a failure rate, so that `delta` means something. */
static inline bool change_is_tested(Change change)
{
    return change_is_significant(change) || change == CHANGE_NOT_SIGNIFICANT;
}

typedef struct {
    const Sample *sides[SIDE_COUNT]; /* borrowed, like the lists in the options */
    CompareOptions options;
    Pairing *pairing;
    /* First the cases that both sides have, then those only in old, then those only in new. */
    ComparedCase *cases;
    size_t n_shared, n_cases;
    size_t changes[CHANGE_COUNT]; /* of the cases */
    /* Errors, step faults and whole iterations. They are corrected together with the cases. */
    ComparedCase *checks;
    size_t n_checks, n_worse_checks;
    bool is_randomised; /* p-values come from the random order in which the sides ran */
    char *blindness;    /* a sentence on why it could have missed a regression; or NULL */
    bool suspects_rig;  /* that reason is a rise which the rig may have made */
    ComparedMetric *metrics;
    size_t n_metrics, n_worse_metrics;
    const Sample *skewed; /* a side whose lost passes may be all of a change; or NULL */
} Comparison;

/* Fails if the chosen test cannot take these samples. */
Comparison *comparison_new(const Sample *old, const Sample *new, const CompareOptions *options,
                           GError **error);
void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

/* The shared cases and then the checks, as one list. */
static inline size_t comparison_tests(const Comparison *comparison)
{
    return comparison->n_shared + comparison->n_checks;
}

static inline const ComparedCase *comparison_test_at(const Comparison *comparison, size_t index)
{
    return index < comparison->n_shared ? &comparison->cases[index]
                                        : &comparison->checks[index - comparison->n_shared];
}

static inline bool comparison_has_tested(const Comparison *comparison)
{
    return comparison->changes[CHANGE_UNTESTED] < comparison->n_shared;
}

static inline bool comparison_fails_more(const Comparison *comparison)
{
    return comparison->changes[CHANGE_REGRESSION] || comparison->changes[CHANGE_BROKEN] ||
           comparison->n_worse_checks;
}

/* BAD for a regression or a broken case, UNTESTABLE if it is blind or has nothing to compare, else
 * GOOD. */
Verdict comparison_verdict(const Comparison *comparison);

/* Whether some step aborts significantly more often on the new side. */
bool comparison_has_more_aborts(const Comparison *comparison);

/* Only an answer needs the rest, so it is worked out on demand. */

/* The iterations that it takes to confirm a fix; 0 if no number will do. */
typedef struct {
    uint64_t at_old_rate; /* if the old rate returns exactly */
    uint64_t with_power;  /* for DEFAULT_POWER */
} FixRuns;

/* False, unless the case is one to show and its failure rate rose. */
bool comparison_fix_runs(const Comparison *comparison, const ComparedCase *item, FixRuns *runs);

/* The p-value of a change in how often the case ends in an error; NaN if there is no change. */
double compared_case_error_p(const ComparedCase *item);

typedef struct {
    const char *name;
    Counts iterations[SIDE_COUNT];
    double p; /* for failing more than the other boards */
    bool is_outlier;
} ComparedBoard;

/* Of ComparedBoard; empty unless the sides are compared board by board. */
GArray *comparison_boards(const Comparison *comparison);

/* Sentences that a reader of the comparison should see. Free with g_strfreev(). */
char **comparison_notes(const Comparison *comparison);
