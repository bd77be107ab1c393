/* A comparison's cases as CSV and JUnit XML. */
#pragma once
#include "reports/count/comparison.h"
#include "reports/render/junit_xml.h"

void comparison_csv(GString *out, const Comparison *comparison);
void comparison_junit(GString *out, const Comparison *comparison);

/* Just the cases, for the suite of a run that has a baseline. */
void comparison_junit_cases(JunitSuite *suite, const Comparison *comparison);
