/* Preloads the shim that naps. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* Where the shim tells of a program that it cannot follow into. */
typedef struct {
    int socket;
    char *name; /* abstract, so nothing is left behind */
} NapsWatch;

NapsWatch *naps_watch_new(GError **error);
void naps_watch_free(NapsWatch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NapsWatch, naps_watch_free)
bool naps_watch_missed(const NapsWatch *watch);

/* Adds the variables that load it, for naps of at most that many microseconds. */
bool naps_preload(char ***env, unsigned microseconds, const NapsWatch *watch, GError **error);

/* Whether the program, as a step would find it from `dir`, is static and so loads no shim. */
bool naps_cannot_reach(const char *program, const char *dir);
