/* What one iteration tells a bisection. */
#pragma once
#include "src/model/iteration.h"
#include "stats/search/culprit/culprit.h"

enum { RESULT_COUNT = CULPRIT_LOST + 1 };

/* "pass", "fail", "untestable", "set-aside" and "lab-fault". Any other name is a lab fault. */
const char *bisect_result_name(CulpritOutcome result);
CulpritOutcome bisect_result_from_name(const char *name);

/* Which failures count. Either may be NULL. */
typedef struct {
    const char *case_glob;
    GRegex *signature; /* needs the iteration's logs */
} Criteria;

bool bisect_judge(const Criteria *criteria, const Iteration *iteration, CulpritOutcome *result,
                  GError **error);

/* The step to show for a result other than a pass, as {"step", "what", "commit", "iteration",
 * "text"}, where the text is the end of its log, or the part around the signature. JSON null if
 * no step went wrong. */
json_t *bisect_exhibit(const Criteria *criteria, const Iteration *iteration, CulpritOutcome result,
                       GError **error);
