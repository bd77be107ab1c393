#include "src/space/copies.h"

#include "reports/file/siblings.h"
#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/signals.h"
#include "src/engine/loop.h"
#include "src/git/checkout.h"
#include "src/git/mirror.h"
#include "src/git/repo.h"

struct Copies {
    const Session *session;
    char *top;
    GPtrArray *checkouts;
    GAsyncQueue *errors;
};

static bool builds(const GPtrArray *steps, const StepFilter *filter)
{
    for (size_t i = 0; i < steps->len; i++) {
        const Step *step = steps->pdata[i];
        StepFilter inner;
        if (step_filter_admits(filter, step->name, step->cat, step->steps, &inner) &&
            (step->steps ? builds(step->steps, &inner)
                         : g_str_equal(step->step_class->name, "build")))
            return true;
    }
    return false;
}

bool copies_wanted(const Session *session)
{
    if (json_object_get(session->options, "worktrees"))
        return json_get_bool(session->options, "worktrees");
    bool would_collide =
        loop_worker_count(session) > 1 && builds(session->pipeline->steps, &session->filter);
    if (would_collide && !session->commit)
        console_notice("outside a git repository the workers build in one folder; keep their "
                       "output apart with $BISECT_WORKER");
    return would_collide && session->commit;
}

static void close_checkout(void *checkout)
{
    g_autoptr(GError) error = NULL;
    if (!checkout_close(checkout, false, &error))
        console_notice("%s", error->message);
}

void copies_free(Copies *copies)
{
    if (!copies)
        return;
    g_ptr_array_unref(copies->checkouts);
    g_async_queue_unref(copies->errors);
    g_free(copies->top);
    g_free(copies);
}

static void fill(void *checkout, void *context)
{
    const Copies *copies = context;
    if (signals_caught()) /* no trial will start */
        return;
    g_autofree char *report = g_canonicalize_filename(copies->session->path, NULL);
    g_autofree char *log = g_canonicalize_filename(copies->session->log_path, NULL);
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    siblings_list(report, paths);
    g_strv_builder_add(paths, log);
    g_auto(GStrv) spared = g_strv_builder_end(paths);
    GError *error = NULL;
    if (!checkout_move(checkout, copies->session->commit, &error) ||
        !mirror_changes(copies->top, checkout_top(checkout), (const char *const *)spared, &error))
        g_async_queue_push(copies->errors, error);
}

Copies *copies_new(const Session *session, GError **error)
{
    g_autoptr(Copies) copies = g_new(Copies, 1);
    *copies = (Copies){ session, session->commit ? repo_top_dir(NULL) : NULL,
                        g_ptr_array_new_with_free_func(close_checkout),
                        g_async_queue_new_full((GDestroyNotify)g_error_free) };
    if (!copies->top) {
        error_set(error, "--worktrees needs a git checkout with a commit");
        return NULL;
    }
    size_t count = MAX(json_array_size(session->pipeline->targets), loop_worker_count(session));
    g_autofree char *home = g_build_filename(session->store, "worktrees", NULL);
    console_say(CONSOLE_PROGRESS, "copying the checkout, as it stands, for %zu workers", count);
    for (size_t i = 0; i < count; i++) {
        Checkout *checkout = checkout_open_private(NULL, home, "run", error);
        if (!checkout)
            return NULL;
        g_ptr_array_add(copies->checkouts, checkout);
    }
    GThreadPool *pool = g_thread_pool_new(fill, copies, (int)g_get_num_processors(), false, NULL);
    for (size_t i = 0; i < count; i++)
        g_thread_pool_push(pool, copies->checkouts->pdata[i], NULL);
    g_thread_pool_free(pool, false, true);
    GError *cause = g_async_queue_try_pop(copies->errors);
    if (cause)
        g_propagate_prefixed_error(error, cause, "cannot copy the checkout: ");
    return cause ? NULL : g_steal_pointer(&copies);
}

char *copies_dir(const Copies *copies, unsigned worker)
{
    return g_build_filename(checkout_top(copies->checkouts->pdata[worker]),
                            json_get_text(copies->session->header, "subdir"), NULL);
}
