/* Preloads the shim that naps, and finds out what it did not reach. */
#pragma once
#include "src/base/json.h"

#include <sys/types.h>

/* Follows one test step, with its trials and copies. */
typedef struct NapsWatch NapsWatch;

/* With `has_company`, even a test of one thread has something to race with. */
NapsWatch *naps_watch_new(bool has_company, GError **error);
void naps_watch_free(NapsWatch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NapsWatch, naps_watch_free)

/* Adds the variables that load the shim, for naps of at most that many microseconds. */
bool naps_preload(char ***env, unsigned microseconds, const NapsWatch *watch, GError **error);

/* Tells of a program that was started with those variables. */
void naps_watch_expect(const NapsWatch *watch, pid_t pid, const char *program);

/* A new object. Its keys name the programs that did not load the shim, that go around the C
 * library, or that handed work to a process or machine with no naps. */
json_t *naps_watch_unreached(const NapsWatch *watch, bool *reached_any);
