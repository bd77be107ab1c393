#include "steps/command.h"

#include "src/base/error.h"
#include "src/base/signals.h"
#include "src/base/work_folder.h"
#include "src/model/message.h"
#include "steps/case_collector.h"
#include "steps/conditions/pauses.h"
#include "steps/judge.h"
#include "steps/measure.h"
#include "steps/outputs.h"
#include "steps/tee.h"
#include "steps/usage_probe.h"

#include <errno.h>
#include <inttypes.h>

enum { MOST_REPEATS = 3 }; /* of a trial that we held up */

static const char NO_EXPANSION[] = "--expand-environment=no";

static void keep_output(const char *bytes, size_t length, void *context)
{
    const StepRun *run = context;
    spool_append(run->iteration->spool, bytes, length);
    run->site->on_output(bytes, length, run->site->context);
}

static void keep_stderr(const char *bytes, size_t length, void *context)
{
    spool_append(((const StepRun *)context)->stderr_copy, bytes, length);
    keep_output(bytes, length, context);
}

static void announce(const StepRun *run, const char *what)
{
    g_autofree char *text =
        g_strdup_printf("iteration %s: %s%s", run->position.stack, run->step->name, what);
    run->site->on_event(text, run->site->context);
}

static char **set_counter(char **env, const char *name, uint64_t value)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, value);
    return g_environ_setenv(env, name, text, true);
}

static unsigned strength_of(const StepRun *run, Stress stress)
{
    return run->copy ? run->condition->strength[stress] : 0;
}

static char **add_condition(char **env, const StepRun *run)
{
    if (!run->condition)
        return g_environ_unsetenv(env, CONDITION_VARIABLE);
    const char *name;
    json_t *value;
    json_object_foreach (run->condition->variables, name, value)
        env = g_environ_setenv(env, name, json_string_value(value), true);
    return run->copy ? set_counter(env, "BISECT_COPY", run->copy) : env;
}

static char **make_env(const StepRun *run, uint64_t trial)
{
    char **env =
        step_env_apply(g_strdupv((char **)run->site->env),
                       json_object_get(run->step->options, "env"), run->position.iteration);
    env = add_condition(env, run);
    env = g_environ_setenv(env, "BISECT_ITERATION_STACK", run->position.stack, true);
    env = set_counter(env, "BISECT_ITERATION", run->position.iteration);
    return set_counter(env, "BISECT_TRIAL", trial);
}

static char **shell_argv(const Step *step, const char *key)
{
    const char *argv[] = { json_get_text(step->options, "shell"), "-c",
                           json_get_text(step->options, key), NULL };
    return g_strdupv((char **)argv);
}

static char **step_argv(const StepRun *run)
{
    if (run->site->argv && run->step->step_class->kind == STEP_TEST)
        return g_strdupv((char **)run->site->argv);
    const json_t *argv = json_object_get(run->step->options, "argv");
    return argv ? json_to_strv(argv) : shell_argv(run->step, "cmd");
}

static char *scope_new_name(void)
{
    g_autofree char *unique = g_uuid_string_random();
    return g_strdup_printf("bisector-%s.scope", unique);
}

/* A systemd-run that knows the flag may replace ${NAME} in the command. Older ones refuse it. */
static void *find_no_expansion(G_GNUC_UNUSED void *unused)
{
    const char *argv[] = { "systemd-run", NO_EXPANSION, "--version", NULL };
    return process_succeeds(&(ChildSpec){ .argv = argv }, NULL) ? (void *)NO_EXPANSION : NULL;
}

/* `use-systemd-run`: a transient user scope holds even the processes that leave their session. Its
 * default description is the command, which would take any secret to the journal. */
static char **scope_wrap(const char *scope, char **argv)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "systemd-run", "--user", "--scope", "--quiet", "--collect",
                            "--description=bisector", "--unit", scope, NULL);
    static GOnce once = G_ONCE_INIT;
    if (g_once(&once, find_no_expansion, NULL))
        g_strv_builder_add(words, NO_EXPANSION);
    g_strv_builder_add(words, "--");
    g_strv_builder_addv(words, (const char **)argv);
    return g_strv_builder_end(words);
}

/* A program that is absent or will not execute is the step's trouble, told as a shell would tell
 * it. Any other failure to start is ours. */
static bool blame_step(const StepRun *run, const GError *cause, ProcessResult *ended)
{
    int code = cause->code;
    if (code != ENOENT && code != EACCES && code != ENOEXEC && code != ENOTDIR)
        return false;
    g_autofree char *line = g_strconcat(cause->message, "\n", NULL);
    keep_output(line, strlen(line), (void *)run);
    ended->status = code == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
    return true;
}

static bool is_called_off(void *run)
{
    return site_is_called_off(((const StepRun *)run)->site);
}

static void follow_child(pid_t pid, void *context)
{
    const StepRun *run = context;
    if (pid && run->napping)
        naps_watch_expect(run->naps_watch, pid, run->napping);
    if (pid && strength_of(run, STRESS_PAUSES))
        *run->pauser = pauser_start(pid, strength_of(run, STRESS_PAUSES));
    else
        g_clear_pointer(run->pauser, pauser_stop);
}

/* Takes `argv`. */
static char **lower_priority(const StepRun *run, char **argv)
{
    if (!strength_of(run, STRESS_NICE))
        return argv;
    g_auto(GStrv) taken = argv;
    g_autofree char *amount = g_strdup_printf("%u", strength_of(run, STRESS_NICE));
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "nice", "-n", amount, "--", NULL);
    g_strv_builder_addv(words, (const char **)taken);
    return g_strv_builder_end(words);
}

static RunEnd attempt_once(const StepRun *run, char **argv, char **env, Attempt *attempt,
                           GError **error)
{
    const json_t *options = run->step->options;
    g_autofree char *scope = json_get_bool(options, "use-systemd-run") ? scope_new_name() : NULL;
    g_auto(GStrv) scoped = scope ? scope_wrap(scope, argv) : NULL;
    Process process = { .child = { .argv = (const char *const *)(scoped ? scoped : argv),
                                   .env = (const char *const *)env,
                                   .dir = run->site->dir,
                                   .terminal = json_get_bool(options, "interactive") },
                        .timeout = json_get_number(options, "timeout"),
                        .kill_timeout = json_get_number(options, "kill-timeout"),
                        .is_teardown = run->is_teardown,
                        .on_output = keep_output,
                        .on_stderr = run->stderr_copy ? keep_stderr : NULL,
                        .spool = run->iteration->spool,
                        .is_stuck = is_called_off,
                        .context = (void *)run,
                        .on_child = follow_child,
                        .end_fd = run->end_fd };
    uint64_t log_start = spool_length(run->iteration->spool);
    g_autoptr(GError) cause = NULL;
    ProcessResult ended;
    if (!process_run(&process, &ended, &cause) && !blame_step(run, cause, &ended)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return RUN_FAILED;
    }
    /* This fails when the scope has emptied and gone, which is as good. */
    const char *kill_scope[] = { "systemctl", "--user", "kill", "--signal=SIGKILL", scope, NULL };
    if (scope && (ended.timed_out || ended.interrupted))
        process_succeeds(&(ChildSpec){ .argv = kill_scope }, NULL);
    *attempt =
        (Attempt){ ended.status, ended.timed_out, spool_since(run->iteration->spool, log_start) };
    *run->was_held_up = ended.was_held_up;
    if (run->ended_at)
        *run->ended_at = ended.ended_at;
    if (run->usage) {
        run->usage[USAGE_TIME] = ended.seconds;
        run->usage[USAGE_CPU] = ended.cpu_seconds;
        run->usage[USAGE_MEMORY] = ended.peak_bytes;
    }
    return ended.interrupted || (ended.timed_out && site_is_called_off(run->site)) ? RUN_INTERRUPTED
                                                                                   : RUN_FINISHED;
}

static void note_building(const StepRun *run, bool is_building)
{
    if (run->site->is_building && g_str_equal(run->step->step_class->name, "build"))
        *run->site->is_building = is_building;
}

/* With `keep-stderr`, standard error also becomes an attachment. */
static RunEnd attempt_command(const StepRun *run, char **env, Attempt *attempt, StepResult *result,
                              GError **error)
{
    g_auto(GStrv) argv = lower_priority(run, argv_keep_status_through_tee(step_argv(run)));
    unsigned naps = strength_of(run, STRESS_NAPS);
    g_auto(GStrv) napping = naps ? g_strdupv(env) : NULL;
    if (naps && !naps_preload(&napping, naps, run->naps_watch, error))
        return RUN_FAILED;
    g_autoptr(Spool) copy = json_get_bool(run->step->options, "keep-stderr") ? spool_new() : NULL;
    StepRun own = *run;
    own.stderr_copy = copy;
    own.usage = result->usage;
    g_auto(UsageProbe) probe = { 0 };
    if (json_get_bool(run->step->options, "exact-memory") &&
        !usage_probe_wrap(&probe, &argv, error))
        return RUN_FAILED;
    own.napping = naps ? argv[0] : NULL;
    note_building(run, true);
    RunEnd end = attempt_once(&own, argv, naps ? napping : env, attempt, error);
    note_building(run, false);
    usage_probe_read(&probe, result->usage);
    if (!copy || end != RUN_FINISHED)
        return end;
    g_autofree char *name = g_strdup_printf("stderr_%u", result->attempts->len + 1);
    Log log;
    if (!log_copy(spool_since(copy, 0), run->iteration->spool, &log, error))
        return RUN_FAILED;
    step_result_attach(result, name, log);
    return end;
}

static void check_outputs(const StepRun *run, StepResult *result)
{
    const char *missing =
        result->outcome == OUTCOME_PASSED ? outputs_missing(run->step, run->site->dir) : NULL;
    if (!missing)
        return;
    result->outcome = OUTCOME_FAILED;
    result->verdict = run->step->step_class->failure;
    result->reason = g_strdup_printf("missing output: %s", missing);
}

static RunEnd run_trial(const StepRun *run, char ***env, StepResult *result, GError **error)
{
    g_autoptr(ResultWatch) watch = NULL;
    if (!case_collector_begin(run, env, &watch, error))
        return RUN_FAILED;
    Attempt attempt;
    RunEnd end = attempt_command(run, *env, &attempt, result, error);
    if (end != RUN_FINISHED)
        return end;
    g_array_append_val(result->attempts, attempt);
    g_autofree char *fail_line = NULL;
    g_clear_pointer(&result->measurements, g_array_unref);
    if (!step_judge(run->step, result, &fail_line, error) ||
        !step_measure(run->step, result, error) ||
        !case_collector_end(run, watch, *env, result, error))
        return RUN_FAILED;
    check_outputs(run, result);
    g_autofree char *message = fail_line ? message_mask(fail_line) : NULL;
    if (message && *message)
        step_result_set_data(result, "message", json_text(message));
    /* Teardown outlives an interruption, but what interrupted us may have struck it too. */
    return signals_caught() && result->verdict > VERDICT_GOOD && run->is_teardown ? RUN_INTERRUPTED
                                                                                  : RUN_FINISHED;
}

/* A command that had to wait for us may have missed a deadline of its own, so it runs again. */
static RunEnd run_fair_trial(const StepRun *run, char ***env, StepResult *result, GError **error)
{
    guint attempts = result->attempts->len, attachments = result->attachments->len;
    for (int repeats = 0;; repeats++) {
        RunEnd end = run_trial(run, env, result, error);
        if (end != RUN_FINISHED || result->outcome == OUTCOME_PASSED || !*run->was_held_up ||
            repeats == MOST_REPEATS)
            return end;
        g_array_set_size(result->attempts, attempts);
        g_array_set_size(result->attachments, attachments);
        announce(run, ", again: it was held up while bisector was suspended");
    }
}

static RunEnd recover(const StepRun *run, char **env, StepResult *result, GError **error)
{
    g_auto(GStrv) argv = argv_keep_status_through_tee(shell_argv(run->step, "recover"));
    Attempt attempt;
    announce(run, ", recovering");
    RunEnd end = attempt_once(run, argv, env, &attempt, error);
    if (end != RUN_FINISHED)
        return end;
    if (attempt.status || attempt.timed_out)
        announce(run, ", recovery failed");
    g_autofree char *name = g_strdup_printf("recover_%u", result->attempts->len);
    step_result_attach(result, name, attempt.log);
    return end;
}

static RunEnd run_trials(const StepRun *run, StepResult *result, GError **error)
{
    const json_t *options = run->step->options;
    uint64_t trials = run->step->step_class->runs_exekall ? 1 : json_get_int(options, "trials");
    for (uint64_t trial = 1;; trial++) {
        g_auto(GStrv) env = make_env(run, trial);
        announce(run, trial > 1 ? ", another trial" : "");
        RunEnd end = run_fair_trial(run, &env, result, error);
        if (end != RUN_FINISHED || result->outcome == OUTCOME_PASSED || trial == trials)
            return end;
        if (json_object_get(options, "recover"))
            end = recover(run, env, result, error);
        if (end != RUN_FINISHED)
            return end;
    }
}

RunEnd step_command_run(const StepRun *command, StepResult *result, GError **error)
{
    StepRun run = *command;
    run.was_held_up = &(bool){ false };
    run.pauser = &(Pauser *){ NULL };
    result->is_test = run.step->step_class->kind == STEP_TEST;
    result->outcome = OUTCOME_UNDECIDED;
    g_auto(WorkFolder) folder = work_folder_open(run.site->dir);
    RunEnd end = run_trials(&run, result, error);
    if (end != RUN_FINISHED || result->outcome == OUTCOME_PASSED ||
        result->verdict == VERDICT_YIELD)
        return end;
    g_auto(GStrv) env = make_env(&run, 1);
    const Attempt *last = step_result_last_attempt(result);
    if (work_folder_check(&folder, (const char *const *)env, last->status, last->log, error))
        return end;
    g_prefix_error(error, "step '%s': ", run.step->name);
    return RUN_FAILED;
}

/* Makes a scope once: systemd-run's own failure would look like the step's. */
static bool scope_check(GError **error)
{
    g_autofree char *scope = scope_new_name();
    g_auto(GStrv) argv = scope_wrap(scope, (char *[]){ "true", NULL });
    return process_succeeds(&(ChildSpec){ .argv = (const char *const *)argv }, error) ||
           fail_prefixed(error, "use-systemd-run: ");
}

bool pipeline_preflight(const Pipeline *pipeline, GError **error)
{
    bool needs_scope = false;
    for (size_t i = 0; i < pipeline->all->len; i++) {
        const Step *step = pipeline->all->pdata[i];
        const char *program =
            json_string_value(json_array_get(json_object_get(step->options, "argv"), 0));
        program = program ? program : json_get_text(step->options, "shell");
        /* A relative path may be one that an earlier step builds, or another commit has. */
        bool is_fixed =
            program && (g_path_is_absolute(program) ? !json_object_get(step->options, "argv")
                                                    : !strchr(program, '/'));
        g_autofree char *found = is_fixed ? g_find_program_in_path(program) : NULL;
        if (is_fixed && !found)
            return fail(error, "step '%s': command not found: %s", step->name, program);
        needs_scope |= json_get_bool(step->options, "use-systemd-run");
    }
    return !needs_scope || scope_check(error);
}
