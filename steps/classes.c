/* The table of step classes and their options. */
#include "steps/step.h"

#include "src/base/error.h"
#include "src/base/parse.h"
#include "src/base/text.h"
#include "steps/measure.h"
#include "steps/outputs.h"

static json_t *parse_argv(const Node *node, const Node **culprit, GError **error)
{
    g_autoptr(json_t) argv = json_array();
    for (size_t i = 0; node->kind == NODE_LIST && i < node_size(node); i++) {
        *culprit = node_item(node, i);
        if (!(*culprit)->text)
            break;
        json_array_append_new(argv, json_string_nocheck((*culprit)->text));
    }
    if (node_size(node) && json_array_size(argv) == node_size(node))
        return g_steal_pointer(&argv);
    return fail_null(error, "it takes a list of words, the program first");
}

static json_t *parse_stat_test(const Node *node, const Node **culprit, GError **error)
{
    static const Option percent = { .name = "allowed_bad_percent", .type = OPTION_PERCENT };
    const Node *given = node_get(node, percent.name);
    if (node->kind != NODE_MAP || node_size(node) != (given ? 1U : 0U))
        return fail_null(error, "it takes {%s: PERCENT}", percent.name);
    json_t *value = given ? option_parse_node(&percent, given, culprit, error) : json_real(0);
    return value ? json_pack("{so}", percent.name, value) : NULL;
}

/* Appends each of "4", "4,32" or "4 32". */
static bool add_statuses(json_t *statuses, const char *text, GError **error)
{
    g_auto(GStrv) words = g_strsplit_set(text, "[], ", -1);
    for (char **word = words; *word; word++) {
        int64_t status;
        if (!**word)
            continue;
        if (!parse_count(*word, &status, NULL) || status < 1 || status > 255)
            return fail(error, "'%s' is not an exit status from 1 to 255", *word);
        json_array_append_new(statuses, json_integer(status));
    }
    return true;
}

static json_t *parse_statuses(const Node *node, const Node **culprit, GError **error)
{
    g_autoptr(json_t) statuses = json_array();
    for (size_t i = 0; i < (node->kind == NODE_LIST ? node_size(node) : 1); i++) {
        const Node *item = *culprit = node->kind == NODE_LIST ? node_item(node, i) : node;
        if (!item->text || item->is_null)
            return fail_null(error, "it takes a list of exit statuses, such as [4, 32] or []");
        if (!add_statuses(statuses, item->text, error))
            return NULL;
    }
    return g_steal_pointer(&statuses);
}

static const Option common[] = {
    { "once", OPTION_SWITCH,
      .help = "once it has passed, skip it until the commit changes, a step aborts or the run is "
              "resumed; searches do so by default for build and flash" },
    { "always", OPTION_SWITCH, .help = "teardown: run it even after an abort or an interruption" },
    { "bail-out", OPTION_SWITCH,
      .help = "if false, its failure does not end the iteration, even for a build or with "
              "--early-bailout",
      .fallback = "true" },
    { 0 },
};

static const Option command[] = {
    { "cmd", OPTION_TEXT, "COMMAND", .help = "what the shell runs" },
    { "argv", OPTION_CUSTOM, "LIST",
      "a program and its arguments, run with no shell in place of cmd", .parse = parse_argv },
    { "shell", OPTION_TEXT, "PATH", "the shell, which is given -c", .fallback = "/bin/bash" },
    { "env", OPTION_CUSTOM, "MAP",
      "variables; a list gives one value per iteration, in turn (with -o: A=x%y%%B=z)",
      .parse = step_env_parse },
    { "trials", OPTION_POSITIVE, "N",
      "try up to N times, until it passes; the last try counts, and all logs are kept",
      .fallback = "1" },
    { "recover", OPTION_TEXT, "COMMAND",
      .help = "run this between failed trials; its own failure is only logged" },
    { "timeout", OPTION_DURATION, "TIME", "limit for each trial, such as 30, 90s, 5m or 2h",
      .fallback = "inf" },
    { "kill-timeout", OPTION_DURATION, "TIME",
      "wait this long between TERM and KILL; inf waits until you interrupt twice",
      .fallback = "3" },
    { "on-timeout", OPTION_CHOICE, "bad|untestable",
      .help = "what a timeout means, in place of the class's failure" },
    { "fail-on", OPTION_REGEX, "REGEX",
      .help = "fail if a line of the log matches this PCRE, whatever else happened" },
    { "pass-on", OPTION_REGEX, "REGEX",
      .help = "pass only if a line of the log matches, however the command ends" },
    { "measure", OPTION_CUSTOM, "MAP",
      "NAME: REGEX, whose group on the last line that matches is a number; a second group is its "
      "unit (with -o: NAME=REGEX)",
      .parse = step_measure_parse },
    { "exact-memory", OPTION_SWITCH,
      .help = "measure its peak memory even below bisector's own; --metric memory sets it" },
    { "keep-stderr", OPTION_SWITCH, .help = "also keep standard error apart from the log" },
    { "interactive", OPTION_SWITCH, .help = "lend it the terminal and standard input" },
    { "use-systemd-run", OPTION_SWITCH,
      .help = "run it in a transient systemd user scope, so that a timeout also ends processes "
              "that left its session" },
    { "upload-artifact", OPTION_SWITCH,
      .help = "upload the iteration's artifact folder, or the archive of a LISA-test" },
    { "delete-artifact", OPTION_SWITCH,
      .help = "remove it once uploaded; without an upload, a LISA-test's once it is read" },
    { 0 },
};

static const Option shell[] = {
    { "background", OPTION_SWITCH, .help = "run it beside the later steps, and end it with them" },
    { 0 },
};

static const Option build[] = {
    { "outputs", OPTION_CUSTOM, "LIST",
      "all the files, folders or patterns that later steps need of it; a search then builds each "
      "commit once, and keeps those",
      .parse = step_outputs_parse },
    { 0 },
};

static const Option test[] = {
    { "results", OPTION_CUSTOM, "FORMAT [FILE...]",
      "judge each case, in the output or in those files: junit, nunit, trx, tap, ktap, gotest, "
      "ltp, lava, hyperfine, google-benchmark, pytest-benchmark, gobench or auto",
      .parse = step_results_parse },
    { "case-times", OPTION_SWITCH, .help = "keep the time of each JUnit case, as time:CASE" },
    { "skip-on", OPTION_CUSTOM, "LIST",
      "exit statuses that mean it skipped, such as [4, 32], or 4,32 with -o", "77",
      .parse = parse_statuses },
    { 0 },
};

static const Option exekall[] = {
    { "compress-artifact", OPTION_SWITCH, .help = "turn exekall's artifact folder into a .tar.gz",
      .fallback = "true" },
    { "delete-artifact-hidden", OPTION_SWITCH, .help = "first remove its hidden files",
      .fallback = "true" },
    { "prune-db", OPTION_SWITCH,
      .help = "keep just the results in the report, not the whole VALUE_DB", .fallback = "true" },
    { "python", OPTION_TEXT, "PATH",
      .help = "the Python that reads VALUE_DB (default: $LISA_PYTHON, or python3)" },
    { 0 },
};

static const Option yield[] = {
    { "every-n-iterations", OPTION_POSITIVE, "N", "act only in every Nth iteration",
      .fallback = "1" },
    { 0 },
};

static const Option macro[] = {
    { "iterations", OPTION_LIMIT, "N", "how often its steps run", .fallback = "inf" },
    { "timeout", OPTION_DURATION, "TIME", "start no inner iteration after this",
      .fallback = "inf" },
    { "bail-out-early", OPTION_SWITCH, .help = "end an inner iteration at its first bad step" },
    { "allowed-bad", OPTION_PERCENT, "PERCENT",
      .help = "share of inner iterations that may be bad" },
    { "stat-test", OPTION_CUSTOM, "MAP", "the same, as LISA writes it: {allowed_bad_percent: N}",
      .parse = parse_stat_test },
    { 0 },
};

static const Option *const command_options[] = { command, common, NULL };
static const Option *const shell_options[] = { shell, command, common, NULL };
static const Option *const build_options[] = { build, command, common, NULL };
static const Option *const test_options[] = { test, command, common, NULL };
static const Option *const exekall_options[] = { exekall, test, command, common, NULL };
static const Option *const yield_options[] = { yield, command, common, NULL };
static const Option *const macro_options[] = { macro, common, NULL };

const StepClass step_classes[] = {
    { "shell", "shell", "Runs a command whose result does not affect the verdict.", STEP_COMMAND,
      VERDICT_NA, VERDICT_NA, .options = shell_options },
    { "build", "build", "Builds. A failure ends the iteration as untestable.", STEP_COMMAND,
      VERDICT_GOOD, VERDICT_UNTESTABLE, build_options, .is_setup = true },
    { "flash", "flash", "Writes the build to the board. A failure aborts.", STEP_COMMAND,
      VERDICT_NA, VERDICT_ABORT, command_options, .is_setup = true },
    { "reboot", "boot", "Boots the board. A failure aborts.", STEP_COMMAND, VERDICT_GOOD,
      VERDICT_ABORT, .options = command_options },
    { "test", "test",
      "Tests. A failure is bad; exit 77 skips; 125 is untestable; 126 and 127 abort.", STEP_TEST,
      VERDICT_GOOD, VERDICT_BAD, .options = test_options },
    { "LISA-test", "test", "A test that runs exekall, with a case for each result and one trial.",
      STEP_TEST, VERDICT_GOOD, VERDICT_BAD, exekall_options, .default_cmd = "lisa-test",
      .alias = "exekall-LISA-test", .runs_exekall = true },
    { "yield", "yield", "Ends the run, to be resumed later, if its command fails.", STEP_COMMAND,
      VERDICT_NA, VERDICT_YIELD, yield_options, .default_cmd = "exit 1" },
    { "macro", "macro", "Runs the list under `steps:` in a loop of its own.", STEP_MACRO,
      VERDICT_NA, VERDICT_NA, .options = macro_options },
    { 0 },
};

const StepClass *step_class_find(const char *name, GError **error)
{
    Nearest nearest = { .typed = name };
    for (const StepClass *step_class = step_classes; step_class->name; step_class++) {
        if (same_key(name, step_class->name) ||
            (step_class->alias && same_key(name, step_class->alias)))
            return step_class;
        nearest_consider(&nearest, step_class->name);
    }
    return fail_null(error, "unknown class '%s'; did you mean '%s'?", name, nearest.best);
}
