#include "src/engine/worker.h"

#include "reports/file/siblings.h"
#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/lines.h"
#include "src/base/signals.h"
#include "src/engine/session_lab.h"
#include "src/lab/slurm.h"

#include <unistd.h>

enum { LABELLED_LINE_LIMIT = 1 << 16 };

struct WorkerState {
    WorkerSetup setup;
    GThreadPool *thread;
    GHashTable *done_once;
    char **env;
    const char *artifact_root;
    char *label;
    Lines output;
    SlurmWorker *slurm; /* NULL: the steps run on this machine */
    /* The thread owns these while the worker is busy. */
    Trial trial;
    Iteration *iteration;
    RunEnd end;
    GError *error;
};

char *artifact_root_of(const char *report_path)
{
    g_autofree char *root = sibling_path(report_path, SIBLING_ARTIFACTS);
    return g_canonicalize_filename(root, NULL);
}

static bool show_labelled(const char *line, size_t length, void *context,
                          G_GNUC_UNUSED GError **error)
{
    g_autoptr(GString) labelled = g_string_new(((WorkerState *)context)->label);
    g_string_append_c(g_string_append_len(labelled, line, (gssize)length), '\n');
    console_output(labelled->str, labelled->len);
    return true;
}

static void show_output(const char *bytes, size_t length, void *context)
{
    WorkerState *state = context;
    if (state->setup.labels_output)
        lines_feed(bytes, length, &state->output, NULL);
    else
        console_output(bytes, length);
}

static void show_event(const char *text, void *context)
{
    WorkerState *state = context;
    lines_finish(&state->output, NULL);
    console_say(CONSOLE_ECHO, "%s%s", state->label, text);
}

static char **trial_env(const WorkerState *state, const char *dir, const char *id,
                        const char *artifacts)
{
    char **env = g_strdupv(state->env);
    env = g_environ_setenv(env, "BISECT_ITERATION_ID", id, true);
    env = g_environ_setenv(env, "BISECT_ARTIFACT_DIR", artifacts, true);
    if (state->setup.place)
        env = location_env_elsewhere(env, dir);
    if (state->trial.commit)
        env = g_environ_setenv(env, "BISECT_COMMIT", state->trial.commit, true);
    for (char **assignment = state->trial.env; assignment && *assignment; assignment++) {
        g_auto(GStrv) parts = g_strsplit(*assignment, "=", 2);
        env = g_environ_setenv(env, parts[0], parts[1], true);
    }
    return env;
}

static char *place(const Worker *worker, GError **error)
{
    const WorkerSetup *setup = &worker->state->setup;
    return setup->place ? setup->place(setup->self, worker, &worker->state->trial, error)
                        : g_strdup(setup->session->location->dir);
}

static bool place_again(void *worker, GError **error)
{
    g_autofree char *dir = place(worker, error);
    return dir;
}

static RunEnd perform(const Worker *worker, const Site *site)
{
    WorkerState *state = worker->state;
    const WorkerSetup *setup = &state->setup;
    if (setup->perform)
        return setup->perform(setup->self, site, state->iteration, &state->error);
    if (state->slurm)
        return slurm_worker_run(state->slurm, site, (Restart){ place_again, (void *)worker },
                                state->iteration, &state->error);
    return pipeline_run(setup->session->pipeline, site, state->iteration, &state->error);
}

char *worker_artifact_dir(const Worker *worker)
{
    g_autofree char *id = iteration_id(worker->state->iteration);
    return g_build_filename(worker->state->artifact_root, id, NULL);
}

static RunEnd run_in(const Worker *worker, const char *dir)
{
    WorkerState *state = worker->state;
    const Session *session = state->setup.session;
    g_autofree char *id = iteration_id(state->iteration);
    g_autofree char *artifacts = worker_artifact_dir(worker);
    if (g_mkdir_with_parents(artifacts, 0777) < 0) {
        error_set_errno(&state->error, "cannot create %s", artifacts);
        return RUN_FAILED;
    }
    g_auto(GStrv) env = trial_env(state, dir, id, artifacts);
    Site site = { .dir = dir,
                  .env = (const char *const *)env,
                  .argv = (const char *const *)state->trial.argv,
                  .filter = &session->filter,
                  .early_bailout = json_get_bool(session->options, "early-bailout"),
                  .setup_once = state->setup.setup_once,
                  .done_once = state->done_once,
                  .on_output = show_output,
                  .on_event = show_event,
                  .context = state };
    RunEnd end = perform(worker, &site);
    lines_finish(&state->output, NULL);
    if (rmdir(artifacts) < 0 && g_file_test(artifacts, G_FILE_TEST_IS_DIR))
        state->iteration->artifact_root = state->artifact_root;
    return end;
}

static void run_trial(void *data, G_GNUC_UNUSED void *unused)
{
    Worker *worker = data;
    WorkerState *state = worker->state;
    const WorkerSetup *setup = &state->setup;
    if (state->trial.commit != worker->commit)
        worker_forget_setup(worker);
    g_autofree char *dir = place(worker, &state->error);
    state->end = dir ? run_in(worker, dir) : RUN_FAILED;
    g_async_queue_push(setup->finished, worker);
}

static char **worker_env(const Session *session, const Worker *worker, const json_t *target)
{
    g_autofree char *number = g_strdup_printf("%u", worker->index + 1);
    char **env = step_env_apply(session_lab_env(session), json_object_get(target, "env"), 1);
    env = g_environ_setenv(env, "BISECT_WORKER", number, true);
    env = g_environ_setenv(env, "BISECT_ORIGINAL_DIR", session->location->dir, true);
    return worker->target ? g_environ_setenv(env, "BISECT_TARGET", worker->target, true) : env;
}

Worker *worker_new(const WorkerSetup *setup, unsigned index)
{
    const json_t *target = json_array_get(session_targets(setup->session), index);
    g_autofree char *artifact_root = artifact_root_of(setup->session->path);
    WorkerState *state = g_new(WorkerState, 1);
    Worker *worker = g_new(Worker, 1);
    *worker = (Worker){ index, g_intern_string(json_get_text(target, "name")), .state = state };
    *state = (WorkerState){ .setup = *setup,
                            .thread = g_thread_pool_new(run_trial, NULL, 1, true, NULL),
                            .done_once = g_hash_table_new(NULL, NULL),
                            .env = worker_env(setup->session, worker, target),
                            .artifact_root = g_intern_string(artifact_root),
                            .output = lines_start(LABELLED_LINE_LIMIT, show_labelled, state) };
    g_auto(GStrv) srun = json_to_strv(json_object_get(setup->session->options, "srun"));
    if (session_uses_slurm(setup->session))
        state->slurm =
            slurm_worker_new(setup->session->pipeline, srun, worker->target, index, state->env);
    if (!setup->labels_output)
        state->label = g_strdup("");
    else
        state->label = worker->target ? g_strdup_printf("[%s] ", worker->target)
                                      : g_strdup_printf("[%u] ", index + 1);
    return worker;
}

void worker_free(Worker *worker)
{
    WorkerState *state = worker->state;
    g_thread_pool_free(state->thread, false, true);
    slurm_worker_free(state->slurm);
    rmdir(state->artifact_root); /* only if no iteration left anything */
    g_hash_table_unref(state->done_once);
    g_strfreev(state->env);
    g_free(state->label);
    lines_clear(&state->output);
    g_free(state);
    g_free(worker);
}

void worker_start(Worker *worker, Trial trial, uint64_t number, const char *origin)
{
    Iteration *iteration = iteration_new();
    iteration->number = iteration->serial = number;
    iteration->origin = origin;
    iteration->commit = trial.commit;
    iteration->dirty = trial.dirty;
    iteration->target = worker->target;
    iteration->data = trial.data;
    worker->state->trial = trial;
    worker->state->iteration = iteration;
    worker->busy = true;
    g_thread_pool_push(worker->state->thread, worker, NULL);
}

Iteration *worker_take(Worker *worker, GError **error)
{
    WorkerState *state = worker->state;
    g_autoptr(Iteration) iteration = g_steal_pointer(&state->iteration);
    worker->busy = false;
    worker->commit = state->trial.commit;
    g_strfreev(state->trial.env);
    g_strfreev(state->trial.argv);
    if (state->error && signals_caught()) /* the interruption is the likelier cause */
        g_clear_error(&state->error);
    if (state->error)
        g_propagate_error(error, g_steal_pointer(&state->error));
    return state->end == RUN_FINISHED ? g_steal_pointer(&iteration) : NULL;
}

void worker_withdraw(Worker *worker)
{
    slurm_worker_withdraw(worker->state->slurm);
}

void worker_rest(Worker *worker, bool at_once)
{
    slurm_worker_rest(worker->state->slurm, at_once);
}

void worker_forget_setup(const Worker *worker)
{
    g_hash_table_remove_all(worker->state->done_once);
}
