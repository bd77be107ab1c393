/* What was tested. An answer gets mailed to people who did not run it, so each one says that. */
#pragma once
#include "src/cli/command.h"

/* As answer_write(), with a part on the range, the steps and the flags of the report. In JSON that
 * is the key "question". */
bool answer_write_tested(const Report *report, const void *answer, const AnswerFormats *formats,
                         const Args *args, GError **error);

/* The same for a command that only read results. `steps_given` are the words that gave the pipeline
 * of those results; or NULL. */
bool answer_write_read(const char *command, char **steps_given, const void *answer,
                       const AnswerFormats *formats, const Args *args, GError **error);
