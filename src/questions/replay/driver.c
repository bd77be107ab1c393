#include "src/questions/replay/driver.h"

#include "reports/count/tally.h"
#include "src/base/console.h"
#include "src/base/files.h"
#include "src/model/sweep.h"
#include "src/monitor/watch.h"
#include "src/questions/replay/driver_artifacts.h"
#include "src/questions/replay/driver_plan.h"

#include <inttypes.h>

/* What a worker is replaying. Only that worker touches it while its trial runs. */
typedef struct {
    const ReplayItem *item;
    char *dir;
    GHashTable *copied; /* the files that came from the original */
} ReplayTrial;

typedef struct {
    const Session *session;
    const GArray *items;
    size_t next, done;
    bool has_aborted;
    ReplayTrial *trials; /* by the worker's index */
} Replayer;

/* Returns whether the folder has gone. */
static bool remove_copies(ReplayTrial *trial)
{
    bool is_gone = trial->copied && artifacts_remove_unchanged(trial->dir, trial->copied);
    g_clear_pointer(&trial->copied, g_hash_table_unref);
    g_clear_pointer(&trial->dir, g_free);
    return is_gone;
}

static Next next_trial(void *self, const Worker *worker, Trial *trial)
{
    Replayer *replayer = self;
    const Report *resumed = replayer->session->resumed;
    while (!replayer->has_aborted && replayer->next < replayer->items->len) {
        const ReplayItem *item = &g_array_index(replayer->items, ReplayItem, replayer->next++);
        if (resumed && spans_contain(resumed->numbers, item->number)) {
            replayer->done++;
            continue;
        }
        replayer->trials[worker->index].item = item;
        *trial = (Trial){ item->commit, item->dirty, g_strdupv(item->env),
                          .data = json_incref(item->data), .number = item->number };
        return NEXT_TRIAL;
    }
    return NEXT_DONE;
}

static char *place(void *self, const Worker *worker, G_GNUC_UNUSED const Trial *trial,
                   GError **error)
{
    Replayer *replayer = self;
    ReplayTrial *own = &replayer->trials[worker->index];
    remove_copies(own);
    own->dir = worker_artifact_dir(worker);
    const char *subfolder;
    json_t *source;
    bool ok = true;
    json_object_foreach (own->item->sources, subfolder, source) {
        g_autofree char *dir = g_build_filename(own->dir, subfolder, NULL);
        ok = ok && artifacts_copy(json_string_value(source), dir, error);
    }
    own->copied = artifacts_snapshot(own->dir);
    return ok ? g_strdup(replayer->session->location->dir) : NULL;
}

static void tell_abort(StepResult *step, G_GNUC_UNUSED const char *round, void *iteration)
{
    if (step->verdict != VERDICT_ABORT || step->rounds)
        return;
    g_autofree char *what = step_result_describe(step);
    console_notice("iteration %" PRIu64 " aborted and is still to be judged: %s %s",
                   ((const Iteration *)iteration)->number, step->name, what);
}

/* The new report keeps only what the steps added or changed. It keeps no abort, since it holds each
 * number once, and resuming would then pass that iteration over. */
static bool annotate(void *self, const Worker *worker, Iteration *iteration, GError **error)
{
    Replayer *replayer = self;
    ReplayTrial *own = &replayer->trials[worker->index];
    if (iteration_verdict(iteration, NULL) == VERDICT_ABORT) {
        replayer->has_aborted = true;
        iteration_walk(iteration, NULL, tell_abort, iteration);
        remove_tree(own->dir, error);
        return false;
    }
    if (remove_copies(own))
        iteration->artifact_root = NULL;
    sweep_tag_cases(iteration);
    return true;
}

static void record(void *self, G_GNUC_UNUSED const Iteration *iteration)
{
    ((Replayer *)self)->done++;
}

static char *status(void *self)
{
    const Replayer *replayer = self;
    return g_strdup_printf("%zu/%u replayed", replayer->done, replayer->items->len);
}

static bool prepare(Session *session, const Report *original, const ReplayPlan *plan,
                    GError **error)
{
    json_array_clear(session->pipeline->targets);
    json_object_del(session->settings, "targets");
    if (!json_object_get(session->options, "jobs"))
        json_object_set_new(session->options, "jobs", json_integer(g_get_num_processors()));
    g_autofree char *lacking = spans_format(plan->lacking, SIZE_MAX);
    json_object_set_new(session->settings, "replay",
                        json_pack("{sssO}", "lacking", lacking, "before", plan->before));
    if (!session->resumed)
        json_object_set(session->header, "commit", json_object_get(original->header, "commit"));
    return session_begin(session, error);
}

LoopEnd replay_run(Session *session, const Report *original, GError **error)
{
    g_autoptr(ReplayPlan) plan =
        replay_plan_new(original, session->pipeline, session->options, error);
    if (!plan || !prepare(session, original, plan, error))
        return LOOP_FAILED;
    unsigned workers = loop_worker_count(session);
    g_autofree ReplayTrial *trials = g_new0(ReplayTrial, workers);
    Replayer replayer = { session, plan->items, .trials = trials };
    Driver driver = { &replayer, next_trial, place, annotate, record, .status = status };
    LoopEnd end = loop_run(session, &driver, error);
    for (unsigned i = 0; i < workers; i++) /* some may have been cut short */
        remove_copies(&trials[i]);
    if (!replayer.has_aborted || end > LOOP_ABORTED)
        return end;
    watch_set_ending(session->watch, "aborted");
    return LOOP_ABORTED;
}
