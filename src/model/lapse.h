/* A lapse: the tests of an iteration did not run with the background steps or naps that were asked
 * for. The runner marks it, and makes the passes untestable. */
#pragma once
#include "src/model/iteration.h"

/* From the least to the worst. */
typedef enum {
    LAPSE_NONE,
    LAPSE_QUIT,  /* a background step exited 0 before the tests ended, as one may be meant to */
    LAPSE_LATE,  /* one failed during the tests, perhaps by their doing; or naps missed a program */
    LAPSE_EARLY, /* one had failed before they began */
} Lapse;

/* In the data of a background step that failed before the tests had ended. */
#define DIED_KEY "died"

/* The name of a background step that died in an iteration which failed; or NULL. */
const char *iteration_failed_without(const Iteration *iteration);

Lapse iteration_lapse(const Iteration *iteration);
void iteration_set_lapse(Iteration *iteration, Lapse lapse);

/* Replaces a test's result, and drops its cases. */
void step_result_discount(StepResult *result, Verdict verdict, const char *reason);

/* Makes every test that passed or failed untestable. */
void iteration_discount(Iteration *iteration, const char *reason);
