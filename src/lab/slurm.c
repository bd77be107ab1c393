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

static atomic_uint queueing;     /* seats that wait for a job */
static atomic_int resting;       /* seats with nothing to do, which have made way for those */
static atomic_bool has_ever_run; /* so the user's options are sound */

struct SlurmSeat {
    const Session *session;
    char **argv;
    char **env;
    SlurmJob *job;
    int64_t idle_since;
    bool has_board, is_resting;
    atomic_bool is_withdrawn;
};

json_t *slurm_parse_options(const Node *node, G_GNUC_UNUSED const Node **culprit, GError **error)
{
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(node->text ? node->text : "", NULL, &words, error))
        return NULL;
    if (words[0][0] == '-')
        return json_text(node->text);
    error_set(error, "it takes options of srun, such as '--partition=lab', not '%s'", words[0]);
    return NULL;
}

bool slurm_wanted(const Session *session)
{
    const json_t *given = json_object_get(session->options, "slurm");
    return given ? json_is_true(given) : json_array_size(json_object_get(session->options, "srun"));
}

bool slurm_check(const Session *session, GError **error)
{
    g_autofree char *srun = slurm_wanted(session) ? g_find_program_in_path("srun") : NULL;
    return srun || !slurm_wanted(session) || fail(error, "--slurm: srun is not in PATH");
}

static void add_user_options(GStrvBuilder *argv, const char *text, const char *target,
                             const char *number)
{
    g_auto(GStrv) words = NULL;
    g_shell_parse_argv(text, NULL, &words, NULL);
    for (char **word = words; word && *word; word++) {
        g_autoptr(GString) expanded = g_string_new(*word);
        g_string_replace(expanded, "{worker}", number, 0);
        g_string_replace(expanded, "{target}", target ? target : "", 0);
        g_strv_builder_add(argv, expanded->str);
    }
}

SlurmSeat *slurm_seat_new(const Session *session, const char *target, unsigned index, char **env)
{
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_autofree char *number = g_strdup_printf("%u", index + 1);
    g_autofree char *name = g_strconcat("--job-name=bisector-", target ? target : number, NULL);
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_auto(GStrv) given = json_to_strv(json_object_get(session->options, "srun"));
    g_strv_builder_add_many(argv, "srun", name, NULL);
    for (char **text = given; *text; text++)
        add_user_options(argv, *text, target, number);
    /* Last, so that they win: the agent must be alone, and its streams must be ours. */
    g_strv_builder_add_many(argv, "--ntasks=1", "--nodes=1", "--input=all", "--output=all", program,
                            AGENT_COMMAND, NULL);
    SlurmSeat *seat = g_new(SlurmSeat, 1);
    *seat = (SlurmSeat){ session, g_strv_builder_end(argv), .env = env, .has_board = target };
    return seat;
}

void slurm_seat_free(SlurmSeat *seat)
{
    if (!seat)
        return;
    resting -= seat->is_resting;
    slurm_job_free(seat->job);
    g_strfreev(seat->argv);
    g_free(seat);
}

static JobNews wait_in_queue(SlurmSeat *seat, const Site *site, GError **error)
{
    int64_t since = g_get_monotonic_time();
    JobNews news;
    queueing++;
    while ((news = slurm_job_await(seat->job, site, error)) == JOB_QUEUED && !seat->is_withdrawn) {
        /* Its node may be down, and only this board's job can run its trial. */
        if (!resting || !seat->has_board)
            since = g_get_monotonic_time();
        if (g_get_monotonic_time() - since > STRANDED_AFTER_US)
            break;
    }
    queueing--;
    if (news == JOB_QUEUED)
        slurm_job_cancel(seat->job);
    return news;
}

static JobNews ensure_job(SlurmSeat *seat, const Site *site, GError **error)
{
    if (seat->job && !slurm_job_is_released(seat->job))
        return JOB_OK;
    resting -= seat->is_resting;
    seat->is_resting = false;
    slurm_job_free(seat->job);
    seat->job = slurm_job_submit(seat->argv, seat->env, error);
    JobNews news = seat->job ? wait_in_queue(seat, site, error) : JOB_FAILED;
    if (news == JOB_OK) {
        has_ever_run = true;
        console_say(CONSOLE_PROGRESS, "Slurm %s has started", slurm_job_place(seat->job));
    }
    return news;
}

static char *request_line(const SlurmSeat *seat, const Site *site, const Iteration *iteration,
                          const char *const *paths)
{
    const json_t *options = seat->session->options;
    g_auto(GStrv) changes = wire_env_changes(seat->env, site->env);
    json_t *pipeline = json_object();
    pipeline_store(seat->session->pipeline, pipeline);
    /* The agent keeps its own set of `once` steps. Ours holds just the seat, until it is cleared.
     */
    bool forget_setup = g_hash_table_add(site->done_once, (void *)seat);
    g_autoptr(json_t) request = json_pack(
        "{sosososo*sO*sO*sbsbsbsIss}", "pipeline", pipeline, "paths", wire_pack(paths), "env",
        wire_pack((const char *const *)changes), "argv", wire_pack(site->argv), "skip",
        json_object_get(options, "skip"), "only", json_object_get(options, "only"), "early_bailout",
        site->early_bailout, "setup_once", site->setup_once, "forget_setup", forget_setup, "number",
        (json_int_t)iteration->number, "origin", iteration->origin);
    GString *line = g_string_new(NULL);
    json_append(line, request, JSON_COMPACT);
    return g_string_free(g_string_append_c(line, '\n'), false);
}

/* What a lost try left must not pass for the next one's results. */
static bool empty_folder(const char *path, GError **error)
{
    return remove_tree(path, error) &&
           (g_mkdir_with_parents(path, 0777) == 0 || fail_errno(error, "cannot create %s", path));
}

static JobNews try_trial(SlurmSeat *seat, const Site *site, Restart restart, Iteration *iteration,
                         GError **error)
{
    JobNews news = ensure_job(seat, site, error);
    if (news != JOB_OK)
        return news;
    const char *artifacts = g_environ_getenv((char **)site->env, "BISECT_ARTIFACT_DIR");
    g_autofree char *result = g_strdup_printf("%s.%08x.gz", artifacts, g_random_int());
    g_autofree char *line =
        request_line(seat, site, iteration, (const char *[]){ site->dir, artifacts, result, NULL });
    slurm_job_send(seat->job, line);
    news = slurm_job_await(seat->job, site, error);
    if (news == JOB_OK && !wire_read_result(result, iteration, error))
        news = JOB_FAILED;
    unlink(result);
    if (news == JOB_LOST && !signals_caught() &&
        !(empty_folder(artifacts, error) && restart.ready(restart.context, error)))
        news = JOB_FAILED;
    return news;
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

static bool is_called_off(const SlurmSeat *seat)
{
    return signals_caught() || seat->is_withdrawn;
}

static void back_off(const SlurmSeat *seat, const Iteration *iteration, unsigned losses)
{
    const char *place = slurm_job_place(seat->job);
    console_notice("Slurm %s %s; iteration %" PRIu64 " will be tried again", place ? place : "job",
                   place ? "was lost" : "did not start", iteration->number);
    for (unsigned i = 0; i < 1U << losses && !is_called_off(seat); i++)
        g_usleep(PAUSE_US);
}

RunEnd slurm_seat_run(SlurmSeat *seat, const Site *site, Restart restart, Iteration *iteration,
                      GError **error)
{
    for (unsigned losses = 1; losses == 1 || !is_called_off(seat); losses++) {
        JobNews news = try_trial(seat, site, restart, iteration, error);
        seat->idle_since = g_get_monotonic_time();
        if (news == JOB_OK || news == JOB_FAILED)
            return news == JOB_OK ? RUN_FINISHED : RUN_FAILED;
        slurm_job_release(seat->job);
        if (is_called_off(seat))
            break;
        if (news == JOB_QUEUED)
            return abort_iteration(iteration, "still queued while other boards wait", seat->job);
        if (losses == REFUSAL_LIMIT && !has_ever_run) {
            error_set(error, "Slurm starts no job: %s", slurm_job_complaint(seat->job));
            return RUN_FAILED;
        }
        if (losses == LOSS_LIMIT)
            return abort_iteration(iteration, "too many jobs lost in a row", seat->job);
        back_off(seat, iteration, losses);
    }
    return RUN_INTERRUPTED;
}

void slurm_seat_withdraw(SlurmSeat *seat)
{
    if (seat)
        seat->is_withdrawn = true;
}

void slurm_seat_rest(SlurmSeat *seat, bool at_once)
{
    if (!seat || !seat->job)
        return;
    bool makes_way =
        !at_once && queueing && g_get_monotonic_time() - seat->idle_since > REST_AFTER_US;
    if (at_once || makes_way) {
        slurm_job_release(seat->job);
        resting += makes_way - seat->is_resting;
        seat->is_resting = makes_way;
    }
}
