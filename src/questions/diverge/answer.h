/* The answer of `diverge`, from its report alone. */
#pragma once
#include "reports/file/report.h"
#include "stats/search/inputs/trace_compare.h"

/* One case in a record's "results": a letter for its kind, upper-case if it is new, and then '!'
 * if it is costly. */
typedef struct {
    CaseKind kind;
    bool is_new, is_costly;
} CaseResult;

void case_result_append(GString *results, CaseResult result);

/* Moves past one case. False at the end, or at anything else. */
bool case_result_read(const char **results, CaseResult *result);

/* Its "outcome" is mismatch, same, saved, or one that settles nothing: nondeterministic,
 * unreached or unfinished. */
json_t *diverge_answer(const Report *report);
