#include "src/questions/run/driver_sweep.h"

#include "src/base/console.h"
#include "src/base/error.h"
#include "src/model/sweep.h"

struct Sweeper {
    json_t *points;
    size_t size;
    GHashTable *positions; /* label to position + 1 */
    int64_t *runs;         /* for each point, those under way included */
    GHashTable *by_board;  /* interned name to the same for that board */
};

void sweeper_free(Sweeper *sweeper)
{
    json_decref(sweeper->points);
    g_hash_table_unref(sweeper->positions);
    g_hash_table_unref(sweeper->by_board);
    g_free(sweeper->runs);
    g_free(sweeper);
}

static int64_t *runs_on(Sweeper *sweeper, const char *board)
{
    if (!g_hash_table_contains(sweeper->by_board, board))
        g_hash_table_insert(sweeper->by_board, (void *)board, g_new0(int64_t, sweeper->size));
    return g_hash_table_lookup(sweeper->by_board, board);
}

static void count(Sweeper *sweeper, const Iteration *iteration, int64_t change)
{
    g_autofree char *label = sweep_point_label(json_object_get(iteration->data, "sweep"));
    size_t position = GPOINTER_TO_SIZE(g_hash_table_lookup(sweeper->positions, label));
    if (!position)
        return;
    sweeper->runs[position - 1] += change;
    runs_on(sweeper, iteration->target)[position - 1] += change;
}

static bool count_earlier(const Iteration *like, const Spans *numbers, void *sweeper,
                          G_GNUC_UNUSED GError **error)
{
    if (iteration_verdict(like, NULL) != VERDICT_ABORT)
        count(sweeper, like, (int64_t)spans_count(numbers));
    return true;
}

/* The step's own value would win, and the report would show rates of values never tried. */
static bool check_not_shadowed(const Pipeline *pipeline, json_t *point, GError **error)
{
    const char *name;
    json_t *value;
    json_object_foreach (point, name, value) {
        for (size_t i = 0; i < pipeline->all->len; i++) {
            const Step *step = pipeline->all->pdata[i];
            if (json_object_get(json_object_get(step->options, "env"), name))
                return fail(error, "--sweep: step '%s' sets %s itself", step->name, name);
        }
    }
    return true;
}

Sweeper *sweeper_new(const Session *session, GError **error)
{
    json_t *points = sweep_points(json_object_get(session->options, "sweep"), error);
    size_t size = json_array_size(points);
    g_autoptr(Sweeper) sweeper = g_new(Sweeper, 1);
    *sweeper =
        (Sweeper){ points, size, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                   g_new0(int64_t, size), g_hash_table_new_full(NULL, NULL, NULL, g_free) };
    for (size_t i = 0; i < size; i++)
        g_hash_table_insert(sweeper->positions, sweep_point_label(json_array_get(points, i)),
                            GSIZE_TO_POINTER(i + 1));
    if (!points || !check_not_shadowed(session->pipeline, json_array_get(points, 0), error) ||
        (size && session->resumed &&
         !report_each_batch(session->resumed, count_earlier, sweeper, error)))
        return NULL;
    if (json_get_limit(session->options, "iterations") < size)
        console_notice("-n counts the iterations of all %zu values together, so some will not run",
                       size);
    return g_steal_pointer(&sweeper);
}

void sweeper_assign(Sweeper *sweeper, const Worker *worker, Trial *trial)
{
    if (!sweeper->size)
        return;
    int64_t *all = sweeper->runs;
    int64_t *here = runs_on(sweeper, worker->target);
    size_t best = 0;
    for (size_t i = 1; i < sweeper->size; i++)
        if (all[i] < all[best] || (all[i] == all[best] && here[i] < here[best]))
            best = i;
    all[best]++;
    here[best]++;
    json_t *point = json_array_get(sweeper->points, best);
    trial->env = sweep_point_env(point);
    trial->data = json_pack("{sO}", "sweep", point);
}

void sweeper_record(Sweeper *sweeper, const Iteration *iteration)
{
    if (iteration_verdict(iteration, NULL) == VERDICT_ABORT)
        count(sweeper, iteration, -1);
}
