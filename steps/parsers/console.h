/* Text as a terminal or a serial console delivers it. */
#pragma once
#include "steps/parsers/results.h"
#include "steps/parsers/slice.h"

/* Delivers lines as src/base/screen.h cleans them, and without the "2026-03-01T10:00:07 " that
 * lavacli and CI systems put before each. */
bool console_read(const ResultInput *input, BytesFunc receive, void *context, GError **error);

/* Steps over what the kernel puts before a message: "<6>[   1.234567][    T1] ". */
bool console_take_prefix(Slice *line);

/* Where a kernel message, "[   1.234567] ..." or "<6>[   1.234567] ...", starts within the line; or
 * NULL. */
const char *console_find_timestamp(Slice line);

/* The kernel's panic message within the line; empty if there is none. */
Slice console_find_panic(Slice line);

/* Whether that panic is only how a kernel with no user space ends its boot. */
bool panic_ends_boot(Slice panic);
