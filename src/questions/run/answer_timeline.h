/* What a picture of a run needs beyond its answer, in a size that does not grow with the run. */
#pragma once
#include "reports/count/tally.h"

enum { HISTORY_COLUMNS = 100, HISTORY_CASES = 500 };

/* Neighbouring iterations share a column, in which a case or a board has one mark. */
enum {
    MARK_ABSENT = ' ',
    MARK_PASSED = '.',
    MARK_SKIPPED = 's',
    MARK_ERROR = '#',
    MARK_FAILED = '1', /* to '4', in quarters of the highest failure rate in its row */
    MARK_FAILED_LEVELS = 4,
};

/* Adds "history" to a run's answer, with
 *   "columns":   [{"first", "last", and the count of each verdict}]
 *   "boards":    {name: marks}
 * and what run_excerpts.h adds.
 * The cases that went wrong most get "marks"; in a small suite, all do. */
bool run_history_add(json_t *answer, const Report *report, const Tally *tally, GError **error);
