/* The code that joins a user's C function to steps/languages/c/shims/diverge_main.c. */
#pragma once
#include "steps/languages/c/source.h"

/* To follow the source. With `name` empty, the function is the only one, or the only one that is
 * not static. */
char *c_glue(const CSource *source, const char *name, GError **error);
