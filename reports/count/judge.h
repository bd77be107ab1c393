/* What one iteration tells a search, and the part of its log that shows why. */
#pragma once
#include "reports/count/log_cut.h"
#include "reports/file/report.h"
#include "src/model/step_faults.h"
#include "stats/search/run.h"

/* As reports store it: "pass", "fail", "untestable", "set-aside", "lab-fault" or "retry". Any other
 * name is a lab fault. */
const char *reading_name(Reading result);
Reading reading_from_name(const char *name);

/* The glob for just the case of that name. */
char *glob_of_name(const char *name);

/* Which failures count. Any of the pointers may be NULL. */
typedef struct {
    const char *case_glob;
    GRegex *signature; /* needs the iteration's logs */
    StepFault fault;   /* with a step, this counts in place of failed tests; see search_state.h */
} Criteria;

bool criteria_judge(const Criteria *criteria, const Iteration *iteration, Reading *result,
                    GError **error);

/* For a stored iteration that was not judged a failure: whether it has one that might count, were
 * its secrets not masked. */
bool criteria_may_miss_failure(const Criteria *criteria, const Iteration *iteration);

/* The first step that is no test and made the iteration untestable; or NULL. */
const StepResult *iteration_failed_build(const Iteration *iteration);

/* The part of a step's log that shows how it went wrong. All zero if there is none to show. */
typedef struct {
    const char *step, *commit; /* interned */
    uint64_t iteration;
    char *what; /* how the step ended: "returned 1" */
    LogCut cut;
    const char *failed_case; /* interned; NULL unless the failure is that of a case */
    char *message;           /* that case's; or NULL */
} LogExcerpt;

LogExcerpt log_excerpt_copy(const LogExcerpt *log);
void log_excerpt_clear(LogExcerpt *log);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LogExcerpt, log_excerpt_clear)

/* These two replace what `log` holds, and need the iteration's logs. `step` may be NULL. */
bool log_excerpt_of_step(LogExcerpt *log, const Iteration *iteration, const StepResult *step,
                         LogFocus focus, GError **error);
/* Of the step that explains a result other than a pass, if there is one. */
bool log_excerpt_of_result(LogExcerpt *log, const Iteration *iteration, const Criteria *criteria,
                           Reading result, GError **error);
/* The same for one iteration of a report. Number 0 leaves `log` as it is. */
bool log_excerpt_read(LogExcerpt *log, const Report *report, uint64_t number,
                      const Criteria *criteria, Reading result, GError **error);
/* Of the first failure of the case or test step with that name, if there is one. `commit` and
 * `only` narrow the iterations, and may be NULL. */
bool log_excerpt_of_case(LogExcerpt *log, const Report *report, const char *name,
                         const char *commit, const Spans *only, GError **error);

/* As answers and reports have it: an object, or null if there is none. */
json_t *log_excerpt_to_json(const LogExcerpt *log);
LogExcerpt log_excerpt_from_json(const json_t *object);
