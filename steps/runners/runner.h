/* Makes a test runner run chosen tests in a chosen order. A new runner is one row of the table. */
#pragma once
#include "steps/runners/transcript.h"

typedef struct OrderRunner OrderRunner;

/* The user's command, and what its first run showed. All is borrowed. */
typedef struct {
    const OrderRunner *runner;
    const char *const *argv;
    const char *dir;          /* where it runs */
    const char *seed, *scope; /* or NULL */
    const char *const *operands, *const *options;
} TestSuite;

/* The tests to run, in order; the victim is last. The texts are borrowed. */
typedef struct {
    char **ids, **selectors; /* a selector is how the runner's own command line names a test */
    guint count;
    const char *stop_at; /* "pass" or "fail": the result of the victim that ends a scan; or NULL */
} TestPlan;

/* A command being put together. */
typedef struct {
    GPtrArray *words;
    char **env;
    const char *dir; /* for the files that it needs */
} RunnerCommand;

struct OrderRunner {
    const char *name;
    bool reports_tests; /* else the exit status is the victim's result */
    bool can_scan;      /* it can run the victim many times in one run */
    guint attempts;     /* how many different lines `reproduce` can give */

    /* Adapts the command. Without a plan it runs the tests that it would have run anyway. */
    bool (*prepare)(const TestSuite *suite, const TestPlan *plan, RunnerCommand *command,
                    GError **error);

    /* Reads a line of output. NULL if the output tells nothing. */
    void (*read_line)(Transcript *transcript, const char *line);

    /* A line for a shell that should run just the plan, and needs no file of ours. */
    char *(*reproduce)(const TestSuite *suite, const TestPlan *plan, guint attempt);
};

extern const OrderRunner runner_minitest, runner_rspec, runner_pytest, runner_gtest, runner_go;
extern const OrderRunner runner_list; /* any command that reads $BISECT_TESTS */
extern const OrderRunner runner_any;  /* for a first run: whichever runner shows itself */

/* NULL if unknown. */
const OrderRunner *runner_find(const char *name);

/* The runner for the first run of a command. */
const OrderRunner *runner_guess(const char *const *argv);

/* The command that runs the plan, which may be NULL, with its files in `dir`. */
bool runner_command(const TestSuite *suite, const TestPlan *plan, const char *dir,
                    RunnerCommand *command, GError **error);
void runner_command_clear(RunnerCommand *command);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunnerCommand, runner_command_clear)

/* A line for a shell that is sure to run the plan, for as long as its files stay in `dir`. */
char *runner_reproduce_from_files(const TestSuite *suite, const TestPlan *plan, const char *dir,
                                  GError **error);

/* Reads a line that a shim wrote to $BISECT_EVENTS. */
void shim_read_event(Transcript *transcript, const char *line);

/* GoogleTest needs no flag to be recognised, just its first line. */
void gtest_read_line(Transcript *transcript, const char *line);

/* Turns minitest-bisect's arguments (files, folders, flags) into a Ruby command. Any other
 * command is copied. */
char **minitest_expand_command(const char *const *argv, GError **error);
