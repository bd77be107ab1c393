/* The `measure` option: numbers that patterns find in a step's log. */
#pragma once
#include "steps/pipeline.h"

/* An object of {"pattern", "unit"} by name. */
json_t *step_measure_parse(const Node *node, const Node **culprit, GError **error);

/* Applies each NAME=REGEX of `--measure` to the test steps. */
bool pipeline_add_measures(Pipeline *pipeline, const json_t *texts, GError **error);

/* Refuses a metric that no admitted step could give, and names the nearest. Turns on
 * `case-times` or `exact-memory` where the metric needs it. */
bool pipeline_prepare_metric(Pipeline *pipeline, const StepFilter *filter, const char *name,
                             GError **error);

/* Adds what the patterns find in the last attempt's log. Fails only if that cannot be read. */
bool step_measure(const Step *step, StepResult *result, GError **error);

/* Refuses a metric that only a kept build gives, since a search needs a value from every run. */
bool pipeline_check_repeatable(const Pipeline *pipeline, const StepFilter *filter, const char *name,
                               GError **error);
