/* Judges a run against a baseline: bad if a case or a test step fails significantly more often.
 * The baseline's counts are kept in the report's settings, so the report alone gives the verdict.
 */
#pragma once
#include "reports/count/comparison.h"
#include "reports/count/fix_test.h"

typedef struct Gate Gate;

/* Adds a baseline to the settings of a run, whose "alpha" option is its error rate. */
void gate_store(json_t *settings, const Sample *baseline);

/* NULL if the settings hold no baseline. The filter is borrowed, and may be NULL. */
Gate *gate_new(const json_t *settings, const StepFilter *filter);
void gate_free(Gate *gate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Gate, gate_free)

/* The results so far, to add a report to. */
Sample *gate_sample(Gate *gate);

/* Adds an iteration. True if the run may stop: its verdict is now bad, or a fix has shown. */
bool gate_add(Gate *gate, const Iteration *iteration);

/* The verdict when the run has ended; call it once. Failures that the baseline cannot vouch for
 * make it untestable, never good. Lends the comparison behind it, unless `comparison` is NULL. */
Verdict gate_verdict(Gate *gate, const Comparison **comparison);

/* With the option "expect-fix", a run is good only if the fix has shown. */
extern const char *const fix_names[];

/* These three are for after gate_verdict(). The last tells whether the evidence was enough to
 * stop the run before its end. */
FixFinding gate_fix(const Gate *gate);
const char *gate_fix_sentence(const Gate *gate);
bool gate_stopped_early(const Gate *gate);
