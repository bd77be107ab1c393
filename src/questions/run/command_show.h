/* Showing a report as `run` does, with all its report options. */
#pragma once
#include "src/cli/command.h"
#include "src/questions/run/answer.h"

/* Makes the answer for the format that `args` ask for, and does what the report options say before
 * it is printed: they write files, and print logs. The others are those of run_answer_new(). */
RunAnswer *run_prepare_answer(const Report *report, const json_t *options, json_t *overrides,
                              const Args *args, GError **error);
