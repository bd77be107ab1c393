/* The report options that leave cases out: `testcase`, `ignore-testcase`, `ignore-excep`,
 * `ignore-non-error` and `result-uuid`. A step is judged again by the cases that remain. */
#pragma once
#include "reports/count/selection.h"

extern const Option case_report_options[];

typedef struct CaseFilter CaseFilter;

/* Both must outlive it. */
CaseFilter *case_filter_new(const Report *report, const Selection *selection);
void case_filter_free(CaseFilter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CaseFilter, case_filter_free)

/* The report as the options leave it. A step with no case left has an empty set, and no verdict. */
const Report *case_filter_report(const CaseFilter *filter);

void case_filter_apply(CaseFilter *filter, Iteration *iteration);
