/* Makes a test runner run chosen tests in a chosen order. A new runner is one row of the table. */
#pragma once
#include "src/base/spool.h"
#include "steps/runners/transcript.h"

typedef struct OrderRunner OrderRunner;

/* The user's command, and what its first run showed. All is borrowed. */
typedef struct {
    const OrderRunner *runner;
    const char *const *argv;
    const char *dir;          /* where it runs */
    const char *seed, *scope; /* or NULL */
    const char *const *operands, *const *options;
    const char *results; /* the file that runner_results reads; NULL: the output */
} TestSuite;

/* The tests to run, in order; the victim is last. The texts are borrowed. */
typedef struct {
    char **ids, **selectors; /* a selector is how the runner's own command line names a test */
    guint count;
    const char *stop_at; /* "pass" or "fail": the result of the victim that ends a scan; or NULL */
    char **unloaded;     /* files of tests that the runner must not load; or NULL */
    const char *parent;  /* the test of which all these are subtests; or NULL */
} TestPlan;

/* A command being put together. */
typedef struct {
    GPtrArray *words;
    char **env;
    const char *dir;     /* for the files that it needs */
    GPtrArray *watchers; /* more words, which only make the runner report its tests */
} RunnerCommand;

struct OrderRunner {
    const char *name;
    bool reports_tests;  /* else the exit status is the victim's result */
    bool can_scan;       /* it can run the victim many times in one run */
    bool adds_tests;     /* it runs those that a planned test needs, as it would for the user */
    bool adds_namesakes; /* its filter also lets through tests of the same name, in any case */
    bool crosses_scopes; /* with no scope, it runs a plan whose tests are of several */
    guint attempts;      /* how many different lines `reproduce` can give */

    /* Whether the command shows that it is this runner's. NULL if only a run can. */
    bool (*is_named)(const char *const *argv);

    /* Adapts the command. Without a plan it runs the tests that it would have run anyway. */
    bool (*prepare)(const TestSuite *suite, const TestPlan *plan, RunnerCommand *command,
                    GError **error);

    /* Reads a line of output. NULL if the output tells nothing. */
    void (*read_line)(Transcript *transcript, const char *line);
    /* Reads the start of a line that has not ended yet, perhaps many times. May be NULL. */
    void (*read_start)(Transcript *transcript, const char *start);

    /* A line for a shell that should run just the plan, and needs no file of ours. */
    char *(*reproduce)(const TestSuite *suite, const TestPlan *plan, guint attempt);
};

extern const OrderRunner runner_minitest, runner_rspec, runner_pytest, runner_unittest;
extern const OrderRunner runner_gtest, runner_go, runner_cargo, runner_ctest, runner_junit;
extern const OrderRunner runner_jest, runner_vitest;
extern const OrderRunner runner_list;    /* any command that reads $BISECT_TESTS */
extern const OrderRunner runner_results; /* one that also gives JUnit, TAP or the like */
extern const OrderRunner runner_any;     /* for a first run: whichever runner shows itself */

/* Whether it tells of each test as it starts, so that one can be seen to hang. */
static inline bool runner_follows_tests(const OrderRunner *runner)
{
    return runner->reports_tests && runner != &runner_results;
}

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

/* Writes a shim into the command's folder. Returns its path. */
char *shim_write(const RunnerCommand *command, const char *shim, GError **error);

/* Fills in the transcript of runner_results, once the command has ended. */
bool results_transcribe(const TestSuite *suite, Log output, Transcript *transcript, GError **error);

/* GoogleTest needs no flag to be recognised, just its first line. */
void gtest_read_line(Transcript *transcript, const char *line);

/* Turns minitest-bisect's arguments (files, folders, flags) into a Ruby command. Any other
 * command is copied. */
char **minitest_expand_command(const char *const *argv, GError **error);
