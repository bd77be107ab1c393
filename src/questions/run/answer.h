/* The answer to "how often does this commit fail?" */
#pragma once
#include "reports/count/selection.h"

/* See docs/commands.md for its keys. A brief answer is enough for text, and far smaller: cases that
 * are only counted there have no name, and those with equal counts are one object. */
json_t *run_answer(const Report *report, const Selection *selection, const Tally *tally,
                   bool is_brief);

/* Whether text only counts a step's cases that had no failure or error. `show` holds its report
 * options. */
bool quiet_cases_are_counted(const json_t *show, size_t case_count);

/* Its verdict alone. If the report has a baseline and `baseline` is not NULL, that is set to the
 * comparison with it. */
Verdict run_verdict(const Report *report, const Tally *tally, double allowed_bad,
                    json_t **baseline);
