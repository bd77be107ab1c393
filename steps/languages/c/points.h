/* Rewrites C so that each point reports its values, through
 * steps/languages/c/shims/diverge_hooks.h. */
#pragma once
#include "steps/languages/c/source.h"
#include "steps/languages/point.h"

/* The source with the points whose file is `path`; lines keep their numbers. Each point reports
 * under its index in `points`. */
char *c_instrument(const CSource *source, const char *path, const GPtrArray *points,
                   GError **error);
