/* What every way of running `compare` shares: the flags of the test, and the answer. */
#pragma once
#include "reports/count/sample.h"
#include "src/cli/command.h"

/* --alpha, --test, --correction, --case...; all are kept by a report. */
extern const Option comparison_flags[];

/* Compares by the comparison_flags in `options`, prints the answer in the format of `args`, and
 * returns the exit status. */
int comparing_show(const Sample *old, const Sample *new, const json_t *options, const Args *args,
                   GError **error);

/* The name of the sample's only case that those flags select. */
const char *comparing_only_case(const Sample *sample, const json_t *options, GError **error);
