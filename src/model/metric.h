/* A metric is a name for one number of each iteration:
 *   time, cpu, memory   of the test steps: the sum of the times, the highest of the peaks
 *   time, cpu           of the only benchmark instead, if a step's results hold benchmarks
 *   NAME                a measurement; of the last step that has it
 *   STEP.NAME           any of these, of that step alone
 * A step that a macro repeats gives the median of its rounds. */
#pragma once
#include "src/base/options.h"
#include "src/model/iteration.h"

extern const Option metric_flags[];  /* --metric (an array), --higher-is-better */
extern const Option measure_flags[]; /* --measure, which the session applies to the test steps */

/* For a command that judges one metric. `*name` is NULL without --metric. Several, or
 * --higher-is-better alone, are an error. */
bool metric_single(const json_t *options, const char **name, GError **error);

typedef enum {
    METRIC_OK,
    METRIC_FAILED,   /* the run was bad */
    METRIC_UNTESTED, /* it was untestable or aborted, or did not reach its tests */
    METRIC_MISSING,  /* it went well, but gave no such number */
} MetricStatus;

typedef struct {
    MetricStatus status;
    double number;     /* finite if METRIC_OK, else NaN */
    const char *unit;  /* never freed; "" if it has none */
    const char *why;   /* never freed; NULL if METRIC_OK */
    bool is_benchmark; /* it is the time of one, and not of whole steps */
} MetricValue;

/* `filter` may be NULL. The iteration must be live or replayed: a batch has no numbers. */
MetricValue iteration_metric(const Iteration *iteration, const StepFilter *filter,
                             const char *name);

/* The same for a caller that has found the failed cases to be of no concern. */
MetricValue iteration_metric_despite_cases(const Iteration *iteration, const char *name);

/* Whether the name stands for the step's measurements `NAME:*`. A benchmark tool runs for a set
 * time however fast the code is, and a result file has no time of its own. */
bool metric_means_benchmarks(const char *name, const StepResult *step);
/* A new list of those; NULL if that is so of no step. */
Measurements *metric_benchmarks(const GPtrArray *steps, const char *name);

/* Three or four digits, in a unit that suits the size: "8.12 ms", "1.50 MiB", "1234". */
char *metric_format(double number, const char *unit);
