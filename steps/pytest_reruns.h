/* Older releases of pytest-rerunfailures, such as 10.2, leave the attempts that they ran again out
 * of pytest's result file. Only its output tells of them. */
#pragma once
#include "steps/parsers/results.h"

/* Adds a failure for each rerun that the end of the output counts and `results` lack: under its
 * case if the output names that, else under "(rerun)". */
void pytest_reruns_add(Results *results, Log output);
