/* What a run's answer says of its cases beyond their counts. */
#pragma once
#include "reports/count/case_filter.h"

/* Adds "failure_groups" and "clusters" to run_answer()'s object. Each of its "cases" gains
 * "message" if it has one and, where the options ask, "dist" and "details". */
bool case_answer_add(json_t *answer, CaseFilter *filter, const Tally *tally, GError **error);
