#include "src/questions/replay/driver.h"

#include "reports/count/tally.h"
#include "src/base/console.h"
#include "src/base/files.h"
#include "src/model/sweep.h"
#include "src/monitor/watch.h"
#include "src/questions/replay/driver_artifacts.h"
#include "src/questions/replay/driver_plan.h"

#include <inttypes.h>

typedef struct {
    const ReplayItem *item;
    GHashTable *stock;
    char *dir;
} Bench;

typedef struct {
    const Session *session;
    const GArray *items;
    size_t next, done;
    bool has_aborted;
    GHashTable *benches; /* a worker's index to its Bench */
    GMutex lock;         /* over that table */
} Replayer;

static void bench_free(void *data)
{
    Bench *bench = data;
    if (bench->stock) { /* the iteration was cut short */
        stock_clear(bench->dir, bench->stock);
        g_hash_table_unref(bench->stock);
    }
    g_free(bench->dir);
    g_free(bench);
}

static Bench *bench_of(Replayer *replayer, const Worker *worker)
{
    g_autoptr(GMutexLocker) held G_GNUC_UNUSED = g_mutex_locker_new(&replayer->lock);
    void *key = GUINT_TO_POINTER(worker->index);
    if (!g_hash_table_contains(replayer->benches, key))
        g_hash_table_insert(replayer->benches, key, g_new0(Bench, 1));
    return g_hash_table_lookup(replayer->benches, key);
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
        bench_of(replayer, worker)->item = item;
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
    Bench *bench = bench_of(replayer, worker);
    g_clear_pointer(&bench->stock, g_hash_table_unref);
    g_free(bench->dir);
    bench->dir = worker_artifact_dir(worker);
    const char *subfolder;
    json_t *source;
    bool ok = true;
    json_object_foreach (bench->item->sources, subfolder, source) {
        g_autofree char *dir = g_build_filename(bench->dir, subfolder, NULL);
        ok = ok && stock_fill(json_string_value(source), dir, error);
    }
    bench->stock = stock_list(bench->dir);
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
    Bench *bench = bench_of(self, worker);
    g_autoptr(GHashTable) stock = g_steal_pointer(&bench->stock);
    if (iteration_verdict(iteration, NULL) == VERDICT_ABORT) {
        ((Replayer *)self)->has_aborted = true;
        iteration_walk(iteration, NULL, tell_abort, iteration);
        remove_tree(bench->dir, error);
        return false;
    }
    if (stock_clear(bench->dir, stock))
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
    g_autoptr(GHashTable) benches = g_hash_table_new_full(NULL, NULL, NULL, bench_free);
    Replayer replayer = { session, plan->items, .benches = benches };
    g_mutex_init(&replayer.lock);
    Driver driver = { &replayer, next_trial, place, annotate, record, .status = status };
    LoopEnd end = loop_run(session, &driver, error);
    g_mutex_clear(&replayer.lock);
    if (!replayer.has_aborted || end > LOOP_ABORTED)
        return end;
    watch_set_ending(session->watch, "aborted");
    return LOOP_ABORTED;
}
