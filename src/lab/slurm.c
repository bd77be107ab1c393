#include "src/lab/slurm.h"

#include "src/base/clock.h"
#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/signals.h"
#include "src/lab/slurm_job.h"
#include "src/lab/slurm_wire.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <unistd.h>

enum { LOSS_LIMIT = 10, REFUSAL_LIMIT = 3, PAUSE_US = 250000 };
enum { REST_AFTER_US = 1000000, STRANDED_AFTER_US = 20000000 };

static atomic_uint queueing;          /* workers that wait for a job */
static atomic_uint builders_queueing; /* among those */
static atomic_int resting;       /* workers with nothing to do, which have made way for those */
static atomic_bool has_ever_run; /* so the user's options are sound */

struct SlurmWorker {
    const Pipeline *pipeline;
    char **argv;
    char **env;
    SlurmJob *job;
    int64_t idle_since;
    bool has_board, is_builder, is_resting;
    atomic_bool is_withdrawn;
};

json_t *slurm_parse_options(const Node *node, G_GNUC_UNUSED const Node **culprit, GError **error)
{
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(node->text ? node->text : "", NULL, &words, error))
        return NULL;
    if (words[0][0] == '-')
        return json_text(node->text);
    return fail_null(error, "it takes options of srun, such as '--partition=lab', not '%s'",
                     words[0]);
}

bool slurm_check(GError **error)
{
    g_autofree char *srun = g_find_program_in_path("srun");
    return srun || fail(error, "--slurm: srun is not in PATH");
}

/* As in `--constraint={target}`, or either word of `-w {target}`. */
static bool names_target(char **word)
{
    return strstr(*word, "{target}") || (word[1] && *word[1] != '-' && strstr(word[1], "{target}"));
}

static void add_user_options(GStrvBuilder *argv, const char *text, SlurmRole role,
                             const char *number)
{
    g_auto(GStrv) words = NULL;
    g_shell_parse_argv(text, NULL, &words, NULL);
    for (char **word = words; word && *word; word++) {
        if (role.is_builder && names_target(word))
            continue;
        g_autoptr(GString) expanded = g_string_new(*word);
        g_string_replace(expanded, "{worker}", number, 0);
        g_string_replace(expanded, "{target}", role.target ? role.target : "", 0);
        g_strv_builder_add(argv, expanded->str);
    }
}

/* There each worker is a step of one job, and by default a step takes all the job's CPUs and
 * memory, so the others would wait. With --mem=0 the steps share the memory. */
static void share_allocation(GStrvBuilder *argv, char **srun_options)
{
    if (!g_getenv("SLURM_JOB_ID") && !g_getenv("SLURM_JOBID"))
        return;
    g_autofree char *given = g_strjoinv(" ", srun_options);
    if (!strstr(given, "--whole"))
        g_strv_builder_add(argv, "--exact");
    if (g_getenv("SLURM_MEM_PER_NODE") && !strstr(given, "--mem"))
        g_strv_builder_add(argv, "--mem=0");
}

SlurmWorker *slurm_worker_new(const Pipeline *pipeline, char **srun_options, SlurmRole role,
                              char **env)
{
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_autofree char *number = g_strdup_printf("%u", role.index + 1);
    g_autofree char *name = g_strconcat("--job-name=bisector-", role.is_builder ? "builder-" : "",
                                        role.target ? role.target : number, NULL);
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_strv_builder_add_many(argv, "srun", name, NULL);
    share_allocation(argv, srun_options);
    for (char **text = srun_options; *text; text++)
        add_user_options(argv, *text, role, number);
    /* Last, so that they win: the agent must be alone, and its streams must be ours. */
    g_strv_builder_add_many(argv, "--ntasks=1", "--nodes=1", "--input=all", "--output=all", program,
                            AGENT_COMMAND, NULL);
    SlurmWorker *worker = g_new(SlurmWorker, 1);
    *worker = (SlurmWorker){ pipeline, g_strv_builder_end(argv), .env = env,
                             .has_board = role.target, .is_builder = role.is_builder };
    return worker;
}

void slurm_worker_free(SlurmWorker *worker)
{
    if (!worker)
        return;
    resting -= worker->is_resting;
    slurm_job_free(worker->job);
    g_strfreev(worker->argv);
    g_free(worker);
}

static JobState wait_in_queue(SlurmWorker *worker, const Site *site, GError **error)
{
    int64_t since = g_get_monotonic_time();
    JobState state;
    queueing++;
    builders_queueing += worker->is_builder;
    while ((state = slurm_job_await(worker->job, site, error)) == JOB_QUEUED &&
           !worker->is_withdrawn && !site_is_called_off(site)) {
        /* Its node may be down, and only this board's job can run its trial. */
        if (!resting || !worker->has_board)
            since = g_get_monotonic_time();
        if (g_get_monotonic_time() - since > STRANDED_AFTER_US)
            break;
    }
    builders_queueing -= worker->is_builder;
    queueing--;
    if (state == JOB_QUEUED)
        slurm_job_cancel(worker->job);
    return state;
}

static JobState ensure_job(SlurmWorker *worker, const Site *site, GError **error)
{
    if (worker->job && !slurm_job_is_released(worker->job))
        return JOB_OK;
    resting -= worker->is_resting;
    worker->is_resting = false;
    slurm_job_free(worker->job);
    worker->job = slurm_job_submit(worker->argv, worker->env, error);
    JobState state = worker->job ? wait_in_queue(worker, site, error) : JOB_FAILED;
    if (state == JOB_OK) {
        has_ever_run = true;
        console_say(CONSOLE_PROGRESS, "Slurm %s has started", slurm_job_place(worker->job));
    }
    return state;
}

static char *request_line(const SlurmWorker *worker, const Site *site, const Iteration *iteration,
                          const char *const *paths)
{
    g_auto(GStrv) changes = wire_env_changes(worker->env, site->env);
    json_t *pipeline = json_object();
    pipeline_store(worker->pipeline, pipeline);
    /* The agent keeps its own set of `once` steps. Ours holds just a marker, until it is cleared.
     */
    bool forget_setup = g_hash_table_add(site->done_once, (void *)worker);
    g_autoptr(json_t) request =
        json_pack("{sosososo*sososbsbsbsIss}", "pipeline", pipeline, "paths", wire_pack(paths),
                  "env", wire_pack((const char *const *)changes), "argv", wire_pack(site->argv),
                  "skip", json_from_strv((const char *const *)site->filter->skip), "only",
                  json_from_strv((const char *const *)site->filter->only), "early_bailout",
                  site->early_bailout, "setup_once", site->setup_once, "forget_setup", forget_setup,
                  "number", (json_int_t)iteration->number, "origin", iteration->origin);
    json_set_count(request, "part", site->part);
    GString *line = g_string_new(NULL);
    json_append(line, request, JSON_COMPACT);
    return g_string_free(g_string_append_c(line, '\n'), false);
}

static JobState try_trial(SlurmWorker *worker, const Site *site, Restart restart,
                          Iteration *iteration, GError **error)
{
    JobState state = ensure_job(worker, site, error);
    if (state != JOB_OK)
        return state;
    const char *artifacts = g_environ_getenv((char **)site->env, "BISECT_ARTIFACT_DIR");
    g_autofree char *result = g_strdup_printf("%s.%08x.gz", artifacts, g_random_int());
    g_autofree char *line = request_line(worker, site, iteration,
                                         (const char *[]){ site->dir, artifacts, result, NULL });
    slurm_job_send(worker->job, line);
    state = slurm_job_await(worker->job, site, error);
    if (state == JOB_OK && !wire_read_result(result, iteration, error))
        state = JOB_FAILED;
    unlink(result);
    /* What a lost try left must not pass for the next one's results. */
    if (state == JOB_LOST && !signals_caught() && !site_is_called_off(site) &&
        !(remove_tree(artifacts, error) && make_dirs(artifacts, error) &&
          restart.ready(restart.context, error)))
        state = JOB_FAILED;
    return state;
}

static RunEnd abort_iteration(Iteration *iteration, const char *what, const SlurmJob *job)
{
    StepResult *step = step_result_new("srun", "lab", "slurm");
    step->verdict = VERDICT_ABORT;
    step->outcome = OUTCOME_ERROR;
    step->reason = g_strdup_printf("%s: %s", what, slurm_job_complaint(job));
    iteration->start_ms = epoch_ms();
    g_ptr_array_add(iteration->steps, step);
    return RUN_FINISHED;
}

static bool is_called_off(const SlurmWorker *worker, const Site *site)
{
    return signals_caught() || worker->is_withdrawn || site_is_called_off(site);
}

static void back_off(const SlurmWorker *worker, const Site *site, const Iteration *iteration,
                     unsigned losses)
{
    const char *place = slurm_job_place(worker->job);
    console_notice("Slurm %s %s; iteration %" PRIu64 " will be tried again", place ? place : "job",
                   place ? "was lost" : "did not start", iteration->number);
    for (unsigned i = 0; i < 1U << losses && !is_called_off(worker, site); i++)
        g_usleep(PAUSE_US);
}

RunEnd slurm_worker_run(SlurmWorker *worker, const Site *site, Restart restart,
                        Iteration *iteration, GError **error)
{
    for (unsigned losses = 1; losses == 1 || !is_called_off(worker, site); losses++) {
        JobState state = try_trial(worker, site, restart, iteration, error);
        worker->idle_since = g_get_monotonic_time();
        if (state == JOB_OK || state == JOB_FAILED)
            return state == JOB_OK ? RUN_FINISHED : RUN_FAILED;
        slurm_job_release(worker->job);
        if (is_called_off(worker, site))
            break;
        if (state == JOB_QUEUED)
            return abort_iteration(iteration, "still queued while other boards wait", worker->job);
        if (losses == REFUSAL_LIMIT && !has_ever_run) {
            error_set(error, "Slurm starts no job: %s", slurm_job_complaint(worker->job));
            return RUN_FAILED;
        }
        if (losses == LOSS_LIMIT)
            return abort_iteration(iteration, "too many jobs lost in a row", worker->job);
        back_off(worker, site, iteration, losses);
    }
    return RUN_INTERRUPTED;
}

void slurm_worker_withdraw(SlurmWorker *worker)
{
    if (worker)
        worker->is_withdrawn = true;
}

static bool is_in_the_way(const SlurmWorker *worker)
{
    return queueing && g_get_monotonic_time() - worker->idle_since > REST_AFTER_US;
}

void slurm_worker_make_way(SlurmWorker *worker)
{
    if (worker && worker->job && is_in_the_way(worker))
        slurm_job_release(worker->job);
}

bool slurm_is_queueing(void)
{
    return queueing > builders_queueing;
}

void slurm_worker_rest(SlurmWorker *worker, bool at_once)
{
    if (!worker || !worker->job)
        return;
    bool makes_way = !at_once && is_in_the_way(worker);
    if (at_once || makes_way) {
        slurm_job_release(worker->job);
        resting += makes_way - worker->is_resting;
        worker->is_resting = makes_way;
    }
}
