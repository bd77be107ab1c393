/* What one iteration tells a search of failure rates. */
#pragma once
#include "src/model/iteration.h"
#include "stats/search/run.h"

/* As reports store it: "pass", "fail", "untestable", "set-aside", "lab-fault" or "retry". Any other
 * name is a lab fault. */
const char *reading_name(Reading result);
Reading reading_from_name(const char *name);

/* Which failures count. Either may be NULL. */
typedef struct {
    const char *case_glob;
    GRegex *signature; /* needs the iteration's logs */
} Criteria;

bool criteria_judge(const Criteria *criteria, const Iteration *iteration, Reading *result,
                    GError **error);

/* The step to show for a result other than a pass, as {"step", "what", "commit", "iteration",
 * "text"}, where the text is the end of its log, or the part around the signature. JSON null if
 * no step went wrong. */
json_t *bisect_exhibit(const Criteria *criteria, const Iteration *iteration, Reading result,
                       GError **error);
