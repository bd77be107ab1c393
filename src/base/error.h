/* Tool and usage errors. A failing test is data, never one of these. */
#pragma once
#include <glib.h>
#include <stdbool.h>

#define BISECTOR_ERROR bisector_error_quark()
GQuark bisector_error_quark(void);

void error_set(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Appends ": " and the text of errno. */
void error_set_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Both set the error and are false, for `return fail(error, ...)`. */
#define fail(...) (error_set(__VA_ARGS__), error_false())
#define fail_errno(...) (error_set_errno(__VA_ARGS__), error_false())

/* Like fail(), for a function that returns a pointer. */
#define fail_null(...) (error_set(__VA_ARGS__), NULL)

/* Puts text before an error that is already set, and is false. */
#define fail_prefixed(...) (g_prefix_error(__VA_ARGS__), error_false())

static inline bool error_false(void)
{
    return false;
}
