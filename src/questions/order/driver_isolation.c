#include "src/questions/order/driver_isolation.h"

#include "reports/file/siblings.h"
#include "reports/render/figure.h"
#include "src/base/console.h"
#include "src/base/files.h"
#include "src/base/secrets.h"
#include "src/questions/order/left_files.h"
#include "src/questions/order/written_files.h"

enum { MOST_PATHS_NOTED = 1000 }; /* of each kind, in one run */

struct Isolation {
    const OrderState *state;
    OrderTask *task;
    const char *top;
    GStrv spared;
    char *aside, *temporary;
    bool may_move; /* outside a checkout, the folder may be anyone's */
    LeftFiles *left;
    WrittenFiles *written; /* of `topic`; or NULL */
    OrderTopic topic;
};

Isolation *isolation_new(const Session *session, const OrderState *state, OrderTask *task)
{
    const Location *location = session->location;
    g_autofree char *report = g_canonicalize_filename(session->path, NULL);
    g_autofree char *log = g_canonicalize_filename(session->log_path, NULL);
    g_autofree char *store = g_canonicalize_filename(location->store, NULL);
    /* Not beside the report, where pruning would delete a file of the user's. */
    g_autofree char *name = g_strdup_printf("order-%s", json_get_text(session->header, "created"));
    g_autoptr(GStrvBuilder) spared = g_strv_builder_new();
    siblings_list(report, spared);
    g_strv_builder_add_many(spared, log, store, task->scratch, task->suite.results, NULL);
    Isolation isolation = { state,
                            task,
                            location->top ? location->top : location->dir,
                            g_strv_builder_end(spared),
                            g_build_filename(store, "rescued", g_strdelimit(name, "/:", '-'), NULL),
                            .may_move = location->top != NULL };
    isolation.left = left_files_new(isolation.top, (const char *const *)isolation.spared,
                                    state->added, isolation.aside);
    return g_memdup2(&isolation, sizeof isolation);
}

void isolation_free(Isolation *isolation)
{
    left_files_put_back(isolation->left);
    left_files_free(isolation->left);
    g_clear_pointer(&isolation->written, written_files_free);
    g_strfreev(isolation->spared);
    g_free(isolation->aside);
    g_free(isolation->temporary);
    g_free(isolation);
}

static bool is_isolated(const Isolation *isolation)
{
    const OrderState *state = isolation->state;
    return state->first && state->histories[isolation->task->topic.victim].is_isolated;
}

/* Whether the run sets the victim alone against the victim in order. */
static bool is_baseline(const OrderTask *task)
{
    return task->purpose == ORDER_ALONE || task->purpose == ORDER_REPRODUCE ||
           task->purpose == ORDER_FIRST_RUN;
}

static bool is_watched(const Isolation *isolation)
{
    return is_isolated(isolation) && is_baseline(isolation->task) &&
           order_items_are_tests(isolation->task->topic.items);
}

static void watch_victim(Isolation *isolation)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)isolation->spared);
    GHashTableIter iter;
    void *path;
    for (g_hash_table_iter_init(&iter, isolation->state->added);
         g_hash_table_iter_next(&iter, &path, NULL);) {
        g_autofree char *absolute = g_build_filename(isolation->top, path, NULL);
        g_strv_builder_add(builder, absolute);
    }
    g_auto(GStrv) spared = g_strv_builder_end(builder);
    g_clear_pointer(&isolation->written, written_files_free);
    isolation->written = written_files_new(isolation->top, (const char *const *)spared);
    isolation->topic = isolation->task->topic;
}

/* Each has a name of its own, since tests can leave what cannot be removed. */
static bool renew_temporary(Isolation *isolation, GError **error)
{
    if (isolation->temporary)
        remove_tree(isolation->temporary, NULL);
    g_free(isolation->temporary);
    isolation->task->temporary = isolation->temporary =
        g_strdup_printf("%s/%" G_GINT64_MODIFIER "x", isolation->task->scratch,
                        g_get_monotonic_time() / G_TIME_SPAN_MILLISECOND);
    return make_dirs(isolation->temporary, error);
}

bool isolation_begin_run(Isolation *isolation, GError **error)
{
    const OrderState *state = isolation->state;
    isolation->task->temporary = NULL;
    if (state->is_tidy && g_hash_table_size(state->added) &&
        !left_files_set_aside(isolation->left, error))
        return false;
    if (is_watched(isolation)) {
        if (!isolation->written || !order_topic_equal(isolation->topic, isolation->task->topic))
            watch_victim(isolation);
        written_files_before(isolation->written, isolation->task->purpose == ORDER_REPRODUCE);
    }
    return !is_isolated(isolation) || renew_temporary(isolation, error);
}

/* Leaves out the `known` ones, which may be NULL. */
static void note_paths(json_t *data, const char *key, const json_t *paths, GHashTable *known)
{
    for (size_t i = 0; i < json_array_size(paths) &&
                       json_array_size(json_object_get(data, key)) < MOST_PATHS_NOTED;
         i++) {
        g_autofree char *path = secrets_masked(json_text_value(json_array_get(paths, i)));
        if (!known || !g_hash_table_contains(known, path))
            json_append_at(data, key, json_text(path));
    }
}

static void note_written_files(const Isolation *isolation, json_t *data)
{
    written_files_after(isolation->written, isolation->task->purpose == ORDER_REPRODUCE);
    g_autoptr(json_t) paths = written_files_list(isolation->written);
    if (paths)
        json_object_set_new(data, "elsewhere", json_array());
    note_paths(data, "elsewhere", paths, NULL);
}

void isolation_end_run(Isolation *isolation, json_t *data)
{
    const OrderState *state = isolation->state;
    if (!is_baseline(isolation->task)) /* a large tree is slow to read */
        return;
    if (isolation->task->purpose == ORDER_ALONE)
        json_object_set_new(data, "can_isolate", json_true());
    if (is_watched(isolation))
        note_written_files(isolation, data);
    g_autoptr(json_t) added = json_array(), changed = json_array();
    left_files_list(isolation->left, isolation->may_move && !state->is_tidy, added, changed);
    note_paths(data, "added", added, state->added);
    note_paths(data, "changed", changed, state->changed);
}

void isolation_note_edit(Isolation *isolation)
{
    isolation->may_move = false;
}

void isolation_announce(const Isolation *isolation)
{
    GHashTableIter iter;
    void *path;
    guint count = g_hash_table_size(isolation->state->added);
    g_hash_table_iter_init(&iter, isolation->state->added);
    if (g_hash_table_iter_next(&iter, &path, NULL))
        console_notice(
            "files that appeared while the tests ran may be the cause: %s%s. Before each "
            "run they now go to %s, and the latest are put back at the end",
            (char *)path, count > 1 ? figure(" and %u more", count - 1).text : "",
            isolation->aside);
}
