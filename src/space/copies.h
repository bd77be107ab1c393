/* Private copies of the user's checkout as it stands, so that the workers of `run` can build at
 * the same time. */
#pragma once
#include "src/space/location.h"

/* Freeing it removes them. */
typedef GPtrArray Copies;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Copies, g_ptr_array_unref)

/* One for each of `count` workers, all made now, so that later edits reach none. They lack the
 * absolute paths in `left_out`. */
Copies *copies_new(const Location *location, size_t count, const char *const *left_out,
                   GError **error);

/* Where that worker's steps run. */
char *copies_dir(const Copies *copies, const Location *location, unsigned worker);
