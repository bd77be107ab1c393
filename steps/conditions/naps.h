/* Preloads the shim that naps. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* Adds the variables that load it, for naps of at most that many microseconds. */
bool naps_preload(char ***env, unsigned microseconds, GError **error);

/* Whether the program, as a step would find it from `dir`, is static and so loads no shim. */
bool naps_cannot_reach(const char *program, const char *dir);
