#include "src/lab/slurm_agent.h"

#include "src/base/error.h"
#include "src/base/family.h"
#include "src/base/files.h"
#include "src/base/signals.h"
#include "src/lab/slurm_wire.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

/* Slurm signals a job's processes one by one, so a step can die of a cancellation before we hear
 * of it. No result is given until it has had time to arrive. */
enum { SETTLE_AFTER_FAILURE_MS = 300, SETTLE_MS = 20 };

typedef struct {
    Pipeline *pipeline;
    GHashTable *done_once;
} Agent;

static void say(char letter, const char *bytes, size_t length)
{
    g_autofree char *encoded = g_base64_encode((const guchar *)bytes, length);
    g_autofree char *line = g_strdup_printf(WIRE_MARK "%c%s\n", letter, encoded);
    write_all(STDOUT_FILENO, line, strlen(line));
}

static void say_output(const char *bytes, size_t length, G_GNUC_UNUSED void *context)
{
    say(WIRE_OUTPUT, bytes, length);
}

static void say_event(const char *text, G_GNUC_UNUSED void *context)
{
    say(WIRE_EVENT, text, strlen(text));
}

static bool load_pipeline(Agent *agent, const json_t *request, const StepFilter *filter,
                          GError **error)
{
    if (agent->pipeline)
        return true;
    agent->pipeline = pipeline_from_json("--slurm", json_object_get(request, "pipeline"), error);
    return agent->pipeline && pipeline_finish(agent->pipeline, filter, error) &&
           pipeline_preflight(agent->pipeline, error);
}

static bool was_cancelled(const Iteration *iteration)
{
    bool has_failed = false;
    g_autoptr(GPtrArray) steps = iteration_steps(iteration, NULL);
    for (size_t i = 0; i < steps->len; i++)
        has_failed |= ((const StepResult *)steps->pdata[i])->outcome != OUTCOME_PASSED;
    fd_is_ready(signals_fd(INTERRUPT_FIRST), has_failed ? SETTLE_AFTER_FAILURE_MS : SETTLE_MS);
    return signals_caught();
}

static bool run_trial(Agent *agent, const json_t *request, GError **error)
{
    enum { FOLDER, ARTIFACTS, RESULT, PATH_COUNT };
    g_auto(StepFilter) filter = step_filter_from_options(request);
    g_auto(GStrv) paths = wire_unpack(json_object_get(request, "paths"));
    g_auto(GStrv) argv = wire_unpack(json_object_get(request, "argv"));
    g_auto(GStrv) changes = wire_unpack(json_object_get(request, "env"));
    g_auto(GStrv) env = wire_env_apply(g_get_environ(), changes);
    if (!paths || g_strv_length(paths) != PATH_COUNT)
        return fail(error, "the request is not one of this version of bisector");
    for (int i = FOLDER; i <= ARTIFACTS; i++)
        if (!g_file_test(paths[i], G_FILE_TEST_IS_DIR))
            return fail(error, "%s is not on a file system that the nodes share", paths[i]);
    if (!load_pipeline(agent, request, &filter, error))
        return false;
    if (json_get_bool(request, "forget_setup"))
        g_hash_table_remove_all(agent->done_once);
    Site site = { .dir = paths[FOLDER],
                  .env = (const char *const *)env,
                  .argv = (const char *const *)argv,
                  .filter = &filter,
                  .early_bailout = json_get_bool(request, "early_bailout"),
                  .setup_once = json_get_bool(request, "setup_once"),
                  .done_once = agent->done_once,
                  .on_output = say_output,
                  .on_event = say_event,
                  .part = (StepsPart)json_get_int(request, "part") };
    g_autoptr(Iteration) iteration = iteration_new();
    iteration->number = iteration->serial = json_get_int(request, "number");
    iteration->origin = iteration_origin(json_get_text(request, "origin"));
    return pipeline_run(agent->pipeline, &site, iteration, error) == RUN_FINISHED &&
           !was_cancelled(iteration) && wire_write_result(paths[RESULT], iteration, error);
}

/* Nothing more is sent during a trial, so input that stirs then has ended. */
static void *interrupt_if_abandoned(void *trial_over)
{
    if (fd_await_either(STDIN_FILENO, GPOINTER_TO_INT(trial_over)) && !signals_caught())
        kill(getpid(), SIGTERM);
    return NULL;
}

static bool run_watched(Agent *agent, const json_t *request, GError **error)
{
    int over[2];
    if (pipe2(over, O_CLOEXEC) < 0)
        return fail_errno(error, "cannot make a pipe");
    GThread *watcher = g_thread_new("input", interrupt_if_abandoned, GINT_TO_POINTER(over[0]));
    bool finished = run_trial(agent, request, error);
    close(over[1]);
    g_thread_join(watcher);
    close(over[0]);
    return finished;
}

static json_t *next_request(void)
{
    fd_await_either(STDIN_FILENO, signals_fd(INTERRUPT_FIRST));
    g_autofree char *line = NULL;
    size_t capacity = 0;
    ssize_t length = signals_caught() ? 0 : getline(&line, &capacity, stdin);
    return length > 0 ? json_loadb(line, length, 0, NULL) : NULL;
}

void slurm_agent_run(void)
{
    family_guard_start();
    signals_install();
    g_autoptr(GHashTable) done_once = g_hash_table_new(NULL, NULL);
    Agent agent = { .done_once = done_once };
    const char *job = g_getenv("SLURM_JOB_ID") ? g_getenv("SLURM_JOB_ID") : "";
    const char *node = g_getenv("SLURMD_NODENAME") ? g_getenv("SLURMD_NODENAME") : "a node";
    g_autofree char *place = g_strdup_printf("job %s on %s", job, node);
    say(WIRE_READY, place, strlen(place));
    for (json_t *request; (request = next_request()); json_decref(request)) {
        g_autoptr(GError) error = NULL;
        if (run_watched(&agent, request, &error))
            say(WIRE_DONE, "", 0);
        else if (error && !signals_caught())
            say(WIRE_FAILED, error->message, strlen(error->message));
    }
    pipeline_free(agent.pipeline);
}
