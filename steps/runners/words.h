/* Editing a runner's command line. Words are a GPtrArray of owned strings. */
#pragma once
#include "src/base/text.h"
#include "steps/runners/runner.h"

enum { WORD_LIMIT = 120 * 1024 }; /* Linux caps one argument at 128 KiB */

GPtrArray *words_new(const char *const *argv);
void words_add(GPtrArray *words, const char *format, ...) G_GNUC_PRINTF(2, 3);
void words_add_all(GPtrArray *words, const char *const *more);

/* Removes `flag` and `flag=VALUE`; if it `takes_value`, also the word after a bare one. */
void words_drop_flag(GPtrArray *words, const char *flag, bool takes_value);

/* Whether some word is this program, in any folder. */
bool words_name_program(const char *const *argv, const char *program);

/* Removes the last word that equals each operand. */
void words_drop_operands(GPtrArray *words, const char *const *operands);

/* Whether the command is make's, which hands its recipes the environment but no arguments. */
bool words_run_make(const char *const *argv);

/* Makes the command run with a variable, given as NAME=VALUE. */
void words_set_variable(GPtrArray *words, const char *setting);

/* One line for a shell. Frees the words. */
char *words_finish(GPtrArray *words);

/* Writes a file in the command's folder. Returns its path. */
char *command_write(const RunnerCommand *command, const char *name, const char *text,
                    GError **error);

/* Writes such a file, and names it in the variable. */
bool command_pass_file(RunnerCommand *command, const char *variable, const char *name,
                       const char *text, GError **error);

/* Gives the command its plan, if any, in $BISECT_TESTS, $BISECT_STOP_AT and $BISECT_UNLOADED. */
bool command_pass_plan(const TestSuite *suite, const TestPlan *plan, RunnerCommand *command,
                       GError **error);

void command_set(RunnerCommand *command, const char *variable, const char *value);

/* Adds to the end of a variable that holds a list. */
void command_extend(RunnerCommand *command, const char *variable, const char *separator,
                    const char *value);
