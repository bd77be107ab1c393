/* Makes a user's C file into a part of the adapter, whose other parts are in shims/. */
#pragma once
#include "steps/languages/c/source.h"
#include "steps/languages/point.h"

/* The source, with the points whose file is `path` reporting their values, each under its index in
 * `points`. Lines keep their numbers. */
char *c_instrument(const CSource *source, const char *path, const GPtrArray *points,
                   GError **error);

/* The code that lets the adapter call the function; it goes after the source. With `name` empty,
 * the function is the only one, or the only one that is not static. */
char *c_glue(const CSource *source, const char *name, GError **error);
