/* Makes a user's C file into a part of the adapter, whose other parts are in shims/. */
#pragma once
#include "steps/languages/c/source.h"
#include "steps/languages/point.h"

/* The source, with the points whose file is `path` reporting their values, each under its index in
 * `points`. Lines keep their numbers. */
char *c_instrument(const CSource *source, const char *path, const GPtrArray *points,
                   GError **error);

/* Of all the files of a version, as in docs/diverge-adapters.md. */
typedef struct {
    GString *text;
    unsigned n_sites;
} COutline;

/* The rest take a file that has been through the preprocessor. This gives it with a probe before
 * each statement of the user's. */
char *c_add_probes(const CSource *source, COutline *outline);

/* Code, to go after that, which describes its globals and, if asked, its structs. */
char *c_layout(const CSource *source, bool with_records, COutline *outline);

/* The names, as a set, of the globals that it leaves out. */
GHashTable *c_unwatched_globals(const CSource *source);

/* The only function of the main file, or the only one that is not static; else NULL. Lists them
 * all in `names`. */
const char *c_only_function(const CSource *source, GString *names);

/* Code, to go after the layout, which lets the adapter call the function and the constructors. */
char *c_glue(const CSource *source, const char *name, char *const *constructors, GError **error);

/* Code that holds the constants of a file, which need not have been preprocessed. */
char *c_constants(const CSource *source);
