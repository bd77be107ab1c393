/* How the pipeline was given, so that an answer can offer another command with the same one. */
#pragma once
#include "src/base/json.h"

/* Keeps those words in the header of a new report. `command` may be NULL. If the pipeline has
 * secrets, `withheld_steps` are its steps as stored, and the command and the values of -o are left
 * out where they may hold one. Otherwise that is NULL. */
void session_keep_steps_given(json_t *header, const json_t *given, const char *const *command,
                              const json_t *withheld_steps);

/* When the -o of a resume or an edit has changed the steps: adds those words to the settings. */
void session_keep_later_options(json_t *settings, const json_t *given,
                                const json_t *withheld_steps);
