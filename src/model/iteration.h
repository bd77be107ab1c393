/* One pass through a pipeline. Results describe themselves, so they need no pipeline to be read.
 * Every `const char *` here is interned, by g_intern_string() or for an origin by
 * iteration_origin(); all else is owned. */
#pragma once
#include "src/base/spool.h"
#include "src/base/text.h"
#include "src/model/cases.h"
#include "src/model/values.h"
#include "src/model/verdict.h"

/* The reason of a test that is untestable only because it skipped, by its exit status. */
#define SKIP_REASON "skipped"

/* One of a step's `trials`. */
typedef struct {
    int status; /* exit status, or minus the signal */
    bool timed_out;
    Log log; /* empty when a report is read without logs */
} Attempt;

/* Bytes kept beside a step's logs, such as the result file that it wrote. */
typedef struct {
    const char *name;
    Log log;
} Attachment;

typedef struct {
    const char *name; /* unique in its pipeline: a second "test" is "test#2" */
    const char *cat;
    const char *class_name;
    bool is_test;
    Verdict verdict;
    /* How the step itself went. SKIPPED: untestable. ERROR: its command could not run. */
    Outcome outcome;
    char *reason;          /* why, where the exit status does not tell; or NULL */
    char *unmasked_reason; /* as CaseSet's `unmasked`, for one that quotes a result file */
    double seconds;
    double usage[USAGE_KINDS];
    Measurements *measurements; /* or NULL */
    GArray *attempts;           /* of Attempt; the last one counts */
    GArray *attachments;        /* of Attachment */
    CaseSet *cases;             /* NULL unless results were parsed */
    json_t *data;               /* an object that the report keeps; or NULL */
    GPtrArray *rounds;          /* macros alone: a list of StepResult for each inner iteration */
    double allowed_bad;         /* macros alone: percent */
} StepResult;

typedef struct {
    uint64_t number; /* from 1; unique in its report */
    /* Together, the id: unique everywhere, and kept when reports are merged. */
    const char *origin;
    uint64_t serial;
    const char *commit; /* NULL outside a repository */
    bool dirty;
    const char *target;        /* the board; NULL without `targets:` */
    const char *artifact_root; /* holds a folder named by the id; NULL if that stayed empty */
    int64_t start_ms;          /* since the epoch */
    double seconds;
    GPtrArray *steps; /* of StepResult: those that ran, in order */
    json_t *data;     /* an object that the report keeps for the strategy; or NULL */
    Spool *spool;     /* holds every Log */
} Iteration;

StepResult *step_result_new(const char *name, const char *cat, const char *class_name);
GPtrArray *step_results_new(void);

/* Sets a test's verdict, and the outcome that goes with it. */
void step_result_set_verdict(StepResult *step, Verdict verdict);

/* Takes the value. Test steps keep "message" (masked, from the log of a failure that no case
 * explains), "artifacts" (a path or URL) and "besides_cases" (a verdict's name). */
void step_result_set_data(StepResult *step, const char *key, json_t *value);

/* The log must lie in the iteration's spool. */
void step_result_attach(StepResult *step, const char *name, Log log);

/* Notes, as data, a test that never ran because its list of steps ended after this one. */
void step_result_add_unreached(StepResult *step, const char *name, const char *cat);

/* What a test says whatever its cases do: BAD after a hang or a bail-out, UNTESTABLE if results
 * are missing, else NA. */
Verdict step_result_besides_cases(const StepResult *step);

/* Sets a macro's verdict and outcome from its rounds. */
void step_result_judge_macro(StepResult *result);

/* NULL for a macro. */
const Attempt *step_result_last_attempt(const StepResult *step);

Iteration *iteration_new(void);
void iteration_free(Iteration *iteration);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Iteration, iteration_free)

const char *iteration_origin(const char *text);

/* A fresh random origin. */
const char *iteration_new_origin(void);
char *iteration_id(const Iteration *iteration);

/* `--skip` and `--only`: globs on a step's name or category. Either list may be NULL. What
 * matches a macro covers its steps, and skip wins. */
typedef struct {
    char **skip;
    char **only;
} StepFilter;

StepFilter step_filter_from_options(const json_t *options);
void step_filter_clear(StepFilter *filter);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StepFilter, step_filter_clear)
bool step_matches(const char *pattern, const char *name, const char *cat);

/* For looking through the steps: a miss is noted, and step_pattern_fail() names the nearest. */
bool step_pattern_check(const char *pattern, const char *name, const char *cat, Nearest *nearest);
bool step_pattern_fail(const Nearest *nearest, GError **error);

/* Whether the filter lets the step through. For a macro that it does, `inner` (borrowing from
 * `filter`) is the filter for its steps. `filter` may be NULL. */
bool step_filter_admits(const StepFilter *filter, const char *name, const char *cat, bool is_macro,
                        StepFilter *inner);

/* A new list that borrows the steps admitted, at any depth, each macro before its own. */
GPtrArray *iteration_steps(const Iteration *iteration, const StepFilter *filter);

/* Visits the same steps. `round` numbers the inner iterations, as in ".2.1", and is empty at the
 * top. */
typedef void (*StepVisitor)(StepResult *step, const char *round, void *context);
void iteration_walk(const Iteration *iteration, const StepFilter *filter, StepVisitor visit,
                    void *context);

/* The highest verdict up to `ceiling` among the steps admitted: those above it have no say.
 * Never GOOD if a test that is admitted was not reached: a build alone vouches for nothing. */
Verdict steps_verdict(const GPtrArray *steps, const StepFilter *filter, Verdict ceiling);

/* What the iteration says about its commit. A yield has no say in that. */
Verdict iteration_verdict(const Iteration *iteration, const StepFilter *filter);

/* The same, if a test that skipped counts as one that was not reached. */
Verdict iteration_verdict_without_skips(const Iteration *iteration, const StepFilter *filter);
bool iteration_yielded(const Iteration *iteration);
