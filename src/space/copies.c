#include "src/space/copies.h"

#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/signals.h"
#include "src/base/threads.h"
#include "src/git/checkout.h"
#include "src/git/mirror.h"

typedef struct {
    const Location *location;
    const char *const *left_out;
    GAsyncQueue *errors;
} Filling;

static void close_checkout(void *checkout)
{
    g_autoptr(GError) error = NULL;
    if (!checkout_close(checkout, false, &error))
        console_notice("%s", error->message);
}

static void fill(void *checkout, void *context)
{
    const Filling *filling = context;
    if (signals_caught()) /* no trial will start */
        return;
    GError *error = NULL;
    if (!checkout_move(checkout, filling->location->commit, &error) ||
        !mirror_changes(filling->location->top, checkout_top(checkout), filling->left_out, &error))
        g_async_queue_push(filling->errors, error);
}

Copies *copies_new(const Location *location, size_t count, const char *const *left_out,
                   GError **error)
{
    if (!location->top || !location->commit)
        return fail_null(error, "--worktrees needs a git checkout with a commit");
    g_autoptr(Copies) copies = g_ptr_array_new_with_free_func(close_checkout);
    g_autofree char *home = g_build_filename(location->store, "worktrees", NULL);
    console_say(CONSOLE_PROGRESS, "copying the checkout, as it stands, for %zu workers", count);
    for (size_t i = 0; i < count; i++) {
        Checkout *checkout = checkout_open_private(NULL, home, "run", error);
        if (!checkout)
            return NULL;
        g_ptr_array_add(copies, checkout);
    }
    g_autoptr(GAsyncQueue) errors = g_async_queue_new_full((GDestroyNotify)g_error_free);
    Filling filling = { location, left_out, errors };
    GThreadPool *pool = thread_pool_new(fill, &filling, MIN(g_get_num_processors(), count));
    for (size_t i = 0; i < count; i++)
        g_thread_pool_push(pool, copies->pdata[i], NULL);
    g_thread_pool_free(pool, false, true);
    GError *cause = g_async_queue_try_pop(errors);
    if (cause)
        g_propagate_prefixed_error(error, cause, "cannot copy the checkout: ");
    return cause ? NULL : g_steal_pointer(&copies);
}

char *copies_dir(const Copies *copies, const Location *location, unsigned worker)
{
    return g_build_filename(checkout_top(copies->pdata[worker]), location->subdir, NULL);
}
