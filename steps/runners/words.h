/* Editing a runner's command line. Words are a GPtrArray of owned strings. */
#pragma once
#include "steps/runners/runner.h"

GPtrArray *words_new(const char *const *argv);
void words_add(GPtrArray *words, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Removes `flag` and `flag=VALUE`; if it `takes_value`, also the word after a bare one. */
void words_drop_flag(GPtrArray *words, const char *flag, bool takes_value);

/* Whether some word is this program, in any folder. */
bool words_name_program(const char *const *argv, const char *program);

/* One line for a shell. Frees the words. */
char *words_finish(GPtrArray *words);

/* The tests' selectors, with `separator` between them. */
char *plan_selectors(const TestPlan *plan, const char *separator);

/* Writes a file in the command's folder. Returns its path. */
char *command_write(const RunnerCommand *command, const char *name, const char *text,
                    GError **error);

/* Writes the plan's ids, one a line, and names that file in $BISECT_TESTS. */
bool command_list_tests(RunnerCommand *command, const TestPlan *plan, GError **error);

void command_set(RunnerCommand *command, const char *variable, const char *value);

/* Adds to the end of a variable that holds a list. */
void command_extend(RunnerCommand *command, const char *variable, const char *separator,
                    const char *value);
