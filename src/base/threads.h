/* Thread pools. Like GLib's g_thread_new(), they end the program if no thread can be started. */
#pragma once
#include <glib.h>

/* All its threads start now, so g_thread_pool_push() cannot fail. */
static inline GThreadPool *thread_pool_new(GFunc work, void *context, unsigned threads)
{
    GError *error = NULL;
    GThreadPool *pool = g_thread_pool_new(work, context, (int)threads, TRUE, &error);
    if (error)
        g_error("%s", error->message);
    return pool;
}
