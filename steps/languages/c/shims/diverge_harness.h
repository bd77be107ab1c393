/* Shared by the parts of the C adapter of `bisector diverge`. */
#pragma once
#include "diverge_hooks.h"

#include <stdbool.h>
#include <stddef.h>

/* The answer so far, in memory that the code under test cannot reach through malloc. */
void out_start(void);
void out_text(const char *text);
__attribute__((format(printf, 1, 2))) void out_format(const char *format, ...);
void out_value(int kind, const void *value);
void out_items(int kind, const void *items, size_t count);
bool out_is_full(void);
void out_discard(void);
void out_drop_partial_line(void);
/* Safe in a signal handler, like out_text() and the two above. */
void out_flush(void);

/* Says which parameters take generated values, or why the function cannot be called. `arity` is
 * -1, or how many values each input has. */
bool parameters_describe(int arity);
void parameters_read(char *input);
void parameters_show(void);
/* Those that the function could write to. */
void parameters_show_written(void);
/* Whether the function can give its outcome through one of them. */
bool parameters_can_be_written(void);
bool parameters_hold(const char *pointer);
/* False if it points into none of them. */
bool parameters_show_pointer(const char *pointer);
/* Never reads past a buffer's end. */
size_t parameters_string_length(const char *text);
