/* A step's measurements as a report stores them. Their names and units are in the result, which
 * many iterations share, and their numbers in the stamp. */
#pragma once
#include "src/model/iteration.h"

/* Sets "measures", if the step has any. */
void measures_encode(const StepResult *step, json_t *object);

/* Leaves each number NaN. */
void measures_decode(const json_t *object, StepResult *step);

/* The numbers of all the steps, with spaces between; NULL if there are none. */
char *values_encode(const GPtrArray *steps);

/* Reads one iteration's numbers from the start of `text`, which may be NULL. */
void values_decode(const char *text, const GPtrArray *steps);

/* Reads one number, and moves past it. NaN if there is none. */
double values_next(const char **text);

/* Of uint64_t: microseconds, microseconds of CPU and KiB for each step, with 0 for unknown. Empty
 * if none is known. */
GArray *usage_encode(const GPtrArray *steps);
void usage_decode(const GArray *usage, const GPtrArray *steps);
