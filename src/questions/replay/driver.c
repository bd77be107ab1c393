#include "src/questions/replay/driver.h"

#include "reports/count/tally.h"
#include "src/base/console.h"
#include "src/base/files.h"
#include "src/model/condition.h"
#include "src/model/sweep.h"
#include "src/monitor/watch.h"
#include "src/questions/replay/driver_artifacts.h"
#include "src/questions/replay/driver_plan.h"

#include <inttypes.h>

typedef struct {
    const Session *session;
    const GArray *items;
    size_t next, done;
    bool has_aborted;
    GHashTable *by_number; /* the items; filled before the workers start */
} Replayer;

/* Returns whether the folder has gone. */
static bool remove_copies(ReplayItem *item)
{
    bool is_gone = item->copied && artifacts_remove_unchanged(item->dir, item->copied);
    g_clear_pointer(&item->copied, g_hash_table_unref);
    g_clear_pointer(&item->dir, g_free);
    return is_gone;
}

static Next next_trial(void *self, G_GNUC_UNUSED const Worker *worker, Trial *trial)
{
    Replayer *replayer = self;
    const Report *resumed = replayer->session->resumed;
    while (!replayer->has_aborted && replayer->next < replayer->items->len) {
        const ReplayItem *item = &g_array_index(replayer->items, ReplayItem, replayer->next++);
        if (resumed && spans_contain(resumed->numbers, item->number)) {
            replayer->done++;
            continue;
        }
        *trial = (Trial){ item->commit, item->dirty, g_strdupv(item->env),
                          .data = json_incref(item->data), .number = item->number };
        return NEXT_TRIAL;
    }
    return NEXT_DONE;
}

static char *place(void *self, const Worker *worker, const Trial *trial, GError **error)
{
    Replayer *replayer = self;
    ReplayItem *item = g_hash_table_lookup(replayer->by_number, &trial->number);
    remove_copies(item);
    item->dir = worker_artifact_dir(worker);
    const char *subfolder;
    json_t *source;
    bool ok = true;
    json_object_foreach (item->sources, subfolder, source) {
        g_autofree char *dir = g_build_filename(item->dir, subfolder, NULL);
        ok = ok && artifacts_copy(json_string_value(source), dir, error);
    }
    item->copied = artifacts_snapshot(item->dir);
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
static bool annotate(void *self, G_GNUC_UNUSED const Worker *worker, Iteration *iteration,
                     GError **error)
{
    Replayer *replayer = self;
    ReplayItem *item = g_hash_table_lookup(replayer->by_number, &iteration->number);
    if (iteration_verdict(iteration, NULL) == VERDICT_ABORT) {
        replayer->has_aborted = true;
        iteration_walk(iteration, NULL, tell_abort, iteration);
        remove_tree(item->dir, error);
        return false;
    }
    if (remove_copies(item))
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
    if (condition_of_settings(original->settings)) /* the artifacts were made under it */
        json_object_set_new(session->settings, "made_under",
                            json_text(condition_of_settings(original->settings)));
    return session_begin(session, error);
}

LoopEnd replay_run(Session *session, const Report *original, GError **error)
{
    g_autoptr(ReplayPlan) plan =
        replay_plan_new(original, session->pipeline, session->options, error);
    if (!plan || !prepare(session, original, plan, error))
        return LOOP_FAILED;
    ReplayItem *items = (ReplayItem *)plan->items->data;
    g_autoptr(GHashTable) by_number = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (size_t i = 0; i < plan->items->len; i++)
        g_hash_table_insert(by_number, &items[i].number, &items[i]);
    Replayer replayer = { session, plan->items, .by_number = by_number };
    Driver driver = { &replayer, next_trial, place, annotate, record, .status = status };
    LoopEnd end = loop_run(session, &driver, error);
    for (size_t i = 0; i < plan->items->len; i++) /* some may have been cut short */
        remove_copies(&items[i]);
    if (!replayer.has_aborted || end > LOOP_ABORTED)
        return end;
    watch_set_ending(session->watch, "aborted");
    return LOOP_ABORTED;
}
