#include "src/space/copies.h"

#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/signals.h"
#include "src/git/checkout.h"
#include "src/git/mirror.h"

struct Copies {
    const Location *location;
    const char *const *left_out; /* only while they are filled */
    GPtrArray *checkouts;
    GAsyncQueue *errors;
};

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
    g_free(copies);
}

static void fill(void *checkout, void *context)
{
    const Copies *copies = context;
    if (signals_caught()) /* no trial will start */
        return;
    GError *error = NULL;
    if (!checkout_move(checkout, copies->location->commit, &error) ||
        !mirror_changes(copies->location->top, checkout_top(checkout), copies->left_out, &error))
        g_async_queue_push(copies->errors, error);
}

Copies *copies_new(const Location *location, size_t count, const char *const *left_out,
                   GError **error)
{
    g_autoptr(Copies) copies = g_new(Copies, 1);
    *copies = (Copies){ location, left_out, g_ptr_array_new_with_free_func(close_checkout),
                        g_async_queue_new_full((GDestroyNotify)g_error_free) };
    if (!location->top || !location->commit)
        return fail_null(error, "--worktrees needs a git checkout with a commit");
    g_autofree char *home = g_build_filename(location->store, "worktrees", NULL);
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
                            copies->location->subdir, NULL);
}
