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
} TracedVersion;

typedef struct {
    const char *files; /* a glob */
    /* Adds the words that start the adapter, writing what it needs into the version's folder. */
    bool (*prepare)(const TracedVersion *version, GStrvBuilder *argv, GError **error);
} Language;

/* By the file's suffix; NULL if there is none. */
const Language *language_of(const char *path);

bool language_prepare_c(const TracedVersion *version, GStrvBuilder *argv, GError **error);

/* Writes the embedded files diverge_NAME, for NAMEs separated by spaces, into the folder. */
bool language_unpack(const char *names, const char *folder, GError **error);
