/* The `outputs` option: the build depends only on the checkout, and later steps need only these
 * files of it. */
#pragma once
#include "steps/pipeline.h"

/* An array of patterns. */
json_t *step_outputs_parse(const Node *node, const Node **culprit, GError **error);

/* The steps that make a kept build: the build steps that the filter admits, up to the last with
 * `outputs`. Empty if there is none. */
GPtrArray *outputs_steps(const Pipeline *pipeline, const StepFilter *filter);

/* The patterns of those steps, all together. */
char **outputs_patterns(const GPtrArray *steps);

/* Fails unless those steps can run apart from the others, once for each commit. */
bool outputs_check(const Pipeline *pipeline, const StepFilter *filter, GError **error);

/* How the name of an earlier build's output ends while it is set aside. */
#define OUTPUT_ASIDE_SUFFIX ".before-bisector"

/* The first of the step's patterns that matches nothing in `dir` (NULL: ours), but for folders that
 * hold only what is set aside; or NULL. */
const char *outputs_missing(const Step *step, const char *dir);
