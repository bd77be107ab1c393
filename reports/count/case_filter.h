/* The report options that leave cases out: `testcase`, `ignore-testcase`, `ignore-excep`,
 * `ignore-non-error` and `result-uuid`. A step is judged again by the cases that remain. */
#pragma once
#include "reports/count/selection.h"

extern const Option case_report_options[];

/* From the values of a step's report options. NULL if they leave no case out. */
CaseRules *case_rules_new(const char *step_name, const json_t *options);
void case_rules_free(CaseRules *rules);

/* Reads as the report does, less the cases left out. A step with no case left has an empty set, and
 * no verdict. It borrows from both arguments, and is not to be freed. */
Report case_filter_report(const Report *report, Selection *selection);

void case_filter_apply(Selection *selection, Iteration *iteration);
