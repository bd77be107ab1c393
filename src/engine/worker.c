#include "src/engine/worker.h"

#include "reports/file/siblings.h"
#include "src/base/console.h"
#include "src/base/files.h"
#include "src/base/secrets.h"
#include "src/base/signals.h"
#include "src/base/threads.h"
#include "src/lab/build_recipe.h"
#include "src/lab/slurm_wire.h"
#include "src/model/condition.h"
#include "src/model/map.h"
#include "steps/outputs.h"

#include <unistd.h>

enum { LABELLED_LINE_LIMIT = 1 << 16 };

char *artifact_root_of(const char *report_path)
{
    g_autofree char *root = sibling_path(report_path, SIBLING_ARTIFACTS);
    return g_canonicalize_filename(root, NULL);
}

static bool show_labelled(const char *line, size_t length, void *context,
                          G_GNUC_UNUSED GError **error)
{
    g_autoptr(GString) labelled = g_string_new(((Worker *)context)->label);
    g_string_append_c(g_string_append_len(labelled, line, (gssize)length), '\n');
    console_output(labelled->str, labelled->len);
    return true;
}

static void show_output(const char *bytes, size_t length, void *context)
{
    Worker *worker = context;
    if (*worker->label)
        lines_feed(bytes, length, &worker->output, NULL);
    else
        console_output(bytes, length);
}

static void tell_built(void *context)
{
    const Worker *worker = context;
    worker->driver->built(worker->driver->self, worker);
}

static void show_event(const char *text, void *context)
{
    Worker *worker = context;
    lines_finish(&worker->output, NULL);
    console_say(CONSOLE_ECHO, "%s%s", worker->label, text);
}

static char **trial_env(const Worker *worker, const char *dir, const char *id,
                        const char *artifacts)
{
    char **env = g_strdupv(worker->env);
    env = g_environ_setenv(env, "BISECT_ITERATION_ID", id, true);
    env = g_environ_setenv(env, "BISECT_ARTIFACT_DIR", artifacts, true);
    if (worker->driver->place)
        env = location_env_elsewhere(env, dir);
    bool is_version = json_object_get(worker->session->header, "versions");
    if (worker->trial.commit)
        env = g_environ_setenv(env, is_version ? "BISECT_VERSION" : "BISECT_COMMIT",
                               worker->trial.commit, true);
    const char *condition = json_get_text(worker->session->options, "condition");
    env = condition ? g_environ_setenv(env, CONDITION_VARIABLE, condition, true)
                    : g_environ_unsetenv(env, CONDITION_VARIABLE);
    return wire_env_apply(env, worker->trial.env);
}

static char *place(const Worker *worker, GError **error)
{
    const Driver *driver = worker->driver;
    return driver->place ? driver->place(driver->self, worker, &worker->trial, error)
                         : g_strdup(worker->session->location->dir);
}

static bool place_again(void *worker, GError **error)
{
    g_autofree char *dir = place(worker, error);
    return dir;
}

static bool clear_leftovers(Worker *worker, const Site *site)
{
    const Session *session = worker->session;
    if (!worker->leftovers) {
        g_autoptr(GPtrArray) steps = outputs_steps(session->pipeline, &session->filter);
        worker->leftovers = leftovers_new(session->location, outputs_patterns(steps));
    }
    return leftovers_clear(worker->leftovers, site->dir, worker->trial.commit, worker->trial.dirty,
                           &worker->error);
}

RunEnd worker_run_steps(Worker *worker, const Site *site)
{
    if (site->part == STEPS_ALL && !clear_leftovers(worker, site))
        return RUN_FAILED;
    if (worker->slurm)
        return slurm_worker_run(worker->slurm, site, (Restart){ place_again, worker },
                                worker->iteration, &worker->error);
    return pipeline_run(worker->session->pipeline, site, worker->iteration, &worker->error);
}

static RunEnd perform(Worker *worker, const Site *site)
{
    const Driver *driver = worker->driver;
    if (site->part == STEPS_NONE)
        return RUN_FINISHED;
    return driver->perform ? driver->perform(driver->self, site, worker->iteration, &worker->error)
                           : worker_run_steps(worker, site);
}

char *worker_artifact_dir(const Worker *worker)
{
    g_autofree char *id = iteration_id(worker->iteration);
    return g_build_filename(worker->artifact_root, id, NULL);
}

static RunEnd run_in(Worker *worker, const char *dir)
{
    const Session *session = worker->session;
    const Driver *driver = worker->driver;
    g_autofree char *id = iteration_id(worker->iteration);
    g_autofree char *artifacts = worker_artifact_dir(worker);
    if (!make_dirs(artifacts, &worker->error))
        return RUN_FAILED;
    g_auto(GStrv) env = trial_env(worker, dir, id, artifacts);
    Site site = { .dir = dir,
                  .env = (const char *const *)env,
                  .argv = (const char *const *)worker->trial.argv,
                  .filter = &session->filter,
                  .early_bailout = json_get_bool(session->options, "early-bailout"),
                  .setup_once = driver->setup_once,
                  .done_once = worker->done_once,
                  .on_output = show_output,
                  .on_event = show_event,
                  .on_built = driver->built ? tell_built : NULL,
                  .context = worker,
                  .part = driver->part ? driver->part(driver->self, worker) : STEPS_ALL,
                  .is_called_off = &worker->is_called_off,
                  .is_building = &worker->awaits_build };
    RunEnd end = perform(worker, &site);
    lines_finish(&worker->output, NULL);
    if (rmdir(artifacts) < 0 && g_file_test(artifacts, G_FILE_TEST_IS_DIR))
        worker->iteration->artifact_root = worker->artifact_root;
    return end;
}

/* Takes `data`. */
static Iteration *start_iteration(const Worker *worker, uint64_t number, const char *origin,
                                  json_t *data)
{
    Iteration *iteration = iteration_new();
    iteration->number = iteration->serial = number;
    iteration->origin = origin;
    iteration->commit = worker->trial.commit;
    iteration->dirty = worker->trial.dirty;
    iteration->target = worker->target;
    iteration->data = data;
    return iteration;
}

static void start_again(Worker *worker, const json_t *data)
{
    g_autofree char *artifacts = worker_artifact_dir(worker);
    g_autoptr(Iteration) spoiled = worker->iteration;
    remove_tree(artifacts, NULL);
    worker->iteration =
        start_iteration(worker, spoiled->number, spoiled->origin, json_deep_copy(data));
}

/* That is a finding about the commit, and no error. */
static bool end_if_unpatchable(Worker *worker)
{
    if (!g_error_matches(worker->error, UNPATCHABLE_ERROR, 0))
        return false;
    iteration_set_unpatchable(worker->iteration, worker->error->message);
    g_clear_error(&worker->error);
    worker->end = RUN_FINISHED;
    return true;
}

static void run_trial(void *data, G_GNUC_UNUSED void *unused)
{
    Worker *worker = data;
    const Driver *driver = worker->driver;
    if (worker->trial.commit != worker->commit)
        worker_forget_setup(worker);
    g_autoptr(json_t) first_data = json_deep_copy(worker->iteration->data);
    for (;; start_again(worker, first_data)) {
        g_autofree char *dir = place(worker, &worker->error);
        worker->end = dir ? run_in(worker, dir) : RUN_FAILED;
        if (end_if_unpatchable(worker))
            break;
        EditFinding edit = worker->end == RUN_FINISHED && driver->find_edits
                               ? driver->find_edits(driver->self)
                               : EDIT_NONE;
        worker->iteration->dirty |= edit != EDIT_NONE;
        if (edit >= EDIT_FOUND)
            worker_forget_setup(worker);
        if (edit != EDIT_SUSPECTED)
            break;
    }
    g_async_queue_push(worker->finished, worker);
}

/* Tokens are withheld where they could leave the machine: in an uploaded artifact, or with a Slurm
 * job. */
static char **common_env(const Session *session)
{
    return secrets_withhold(g_get_environ(), session->uploader || session_uses_slurm(session));
}

/* Takes `env`. */
static Worker *worker_with_env(const Session *session, const Driver *driver, unsigned index,
                               char **env, GAsyncQueue *finished)
{
    g_autofree char *artifact_root = artifact_root_of(session->path);
    g_autofree char *number = g_strdup_printf("%u", index + 1);
    env = g_environ_setenv(env, "BISECT_WORKER", number, true);
    env = g_environ_setenv(env, "BISECT_ORIGINAL_DIR", session->location->dir, true);
    Worker *worker = g_new(Worker, 1);
    *worker = (Worker){ .index = index,
                        .session = session,
                        .driver = driver,
                        .finished = finished,
                        .thread = thread_pool_new(run_trial, NULL, 1),
                        .done_once = g_hash_table_new(NULL, NULL),
                        .env = env,
                        .artifact_root = g_intern_string(artifact_root),
                        .output = lines_start(LABELLED_LINE_LIMIT, show_labelled, worker) };
    return worker;
}

static void add_slurm_job(Worker *worker, bool is_builder)
{
    const Session *session = worker->session;
    g_auto(GStrv) srun = json_to_strv(json_object_get(session->options, "srun"));
    if (session_uses_slurm(session))
        worker->slurm =
            slurm_worker_new(session->pipeline, srun,
                             (SlurmRole){ worker->target, worker->index, is_builder }, worker->env);
}

Worker *worker_new(const Session *session, const Driver *driver, unsigned index, bool is_alone,
                   GAsyncQueue *finished)
{
    const json_t *target = json_array_get(session_targets(session), index);
    const char *name = g_intern_string(json_get_text(target, "name"));
    char **env = step_env_apply(common_env(session), json_object_get(target, "env"), 1);
    env = name ? g_environ_setenv(env, "BISECT_TARGET", name, true) : env;
    Worker *worker = worker_with_env(session, driver, index, env, finished);
    worker->target = name;
    worker->label = is_alone ? g_strdup("")
                    : name   ? g_strdup_printf("[%s] ", name)
                             : g_strdup_printf("[%u] ", index + 1);
    add_slurm_job(worker, false);
    return worker;
}

Worker *worker_new_builder(const Session *session, const Driver *driver, unsigned number,
                           unsigned index, GAsyncQueue *finished)
{
    char **env = build_recipe_env(common_env(session), session_targets(session));
    Worker *worker = worker_with_env(session, driver, index, env, finished);
    worker->label = g_strdup_printf("[builder %u] ", number + 1);
    add_slurm_job(worker, true);
    return worker;
}

void worker_free(Worker *worker)
{
    g_thread_pool_free(worker->thread, false, true);
    slurm_worker_free(worker->slurm);
    g_clear_pointer(&worker->leftovers, leftovers_free);
    rmdir(worker->artifact_root); /* only if no iteration left anything */
    g_hash_table_unref(worker->done_once);
    g_strfreev(worker->env);
    g_free(worker->label);
    lines_clear(&worker->output);
    g_free(worker);
}

void worker_start(Worker *worker, Trial trial, uint64_t number, const char *origin)
{
    worker->trial = trial;
    worker->iteration = start_iteration(worker, number, origin, trial.data);
    worker->is_called_off = false;
    worker->busy = true;
    g_thread_pool_push(worker->thread, worker, NULL);
}

Iteration *worker_take(Worker *worker, GError **error)
{
    g_autoptr(Iteration) iteration = g_steal_pointer(&worker->iteration);
    worker->busy = false;
    worker->commit = worker->trial.commit;
    g_strfreev(worker->trial.env);
    g_strfreev(worker->trial.argv);
    if (worker->error && signals_caught()) /* the interruption is the likelier cause */
        g_clear_error(&worker->error);
    if (worker->error)
        g_propagate_error(error, g_steal_pointer(&worker->error));
    return worker->end == RUN_FINISHED ? g_steal_pointer(&iteration) : NULL;
}

void worker_note_waiting(const Worker *worker, bool awaits_build)
{
    ((Worker *)worker)->awaits_build = awaits_build;
}

char *worker_describe_wait(const Worker *worker)
{
    const char *commit = worker->trial.commit;
    if (!worker->busy || !worker->awaits_build)
        return NULL;
    return commit && *commit
               ? g_strdup_printf("waiting for the build of %s", point_label(commit).text)
               : g_strdup("waiting for the build");
}

void worker_forget_setup(const Worker *worker)
{
    g_hash_table_remove_all(worker->done_once);
}
