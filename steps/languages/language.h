/* The languages that `diverge` can trace: how to get an adapter running for each. */
#pragma once
#include "steps/languages/point.h"

typedef struct {
    const char *source;   /* absolute, like the points' files */
    const char *function; /* "": let the adapter choose */
    GPtrArray *points;    /* of TracePoint */
    const char *folder;   /* scratch space of this version's own */
    const char *cflags;   /* may be NULL */
    /* For a revision, the top of the user's checkout and the folder that stands for it; else "". */
    const char *checkout, *tree;
    char **constructors; /* names of functions that make arguments */
} TracedVersion;

typedef struct {
    const char *files; /* a glob */
    /* Adds the words that start the adapter, writing what it needs into the version's folder. */
    bool (*prepare)(const TracedVersion *version, GStrvBuilder *argv, GError **error);
    /* Names, separated by spaces, of what can change files or reach other programs. */
    const char *risky_names;
} Language;

/* By the file's suffix; NULL if there is none. */
const Language *language_of(const char *path);

bool language_prepare_c(const TracedVersion *version, GStrvBuilder *argv, GError **error);

/* Runs a shell command, and gives the encoded arguments of each different call that Python makes to
 * the function meanwhile. `folder` is scratch space. */
char **language_record_calls(const char *command, const char *source, const char *function,
                             const char *folder, GError **error);

/* Writes the embedded files diverge_NAME, for NAMEs separated by spaces, into the folder. */
bool language_unpack(const char *names, const char *folder, GError **error);
