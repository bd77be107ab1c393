/* A long-lived process that calls one version of a function, by the protocol of
 * docs/diverge-adapters.md. One that hangs, grows too large or dies is replaced. */
#pragma once
#include "stats/search/inputs/outline.h"
#include "stats/search/inputs/trace.h"

typedef struct Adapter Adapter;

typedef struct {
    const char *name; /* of the version, for errors */
    char **argv;      /* ends with the arity and the points, as the protocol says */
    const char *dir;
    size_t memory;           /* bytes */
    unsigned n_points;       /* with none, the result is the value of point 0 */
    const char *confined_to; /* the only folder in which it may write; or NULL */
    bool compares_files;     /* what a call leaves in `dir` is one of its effects */
} AdapterSpec;

typedef struct {
    const char *verb;        /* what comes before each input: "call 25" */
    const GPtrArray *inputs; /* encoded */
    double limit;            /* seconds that the verb allows each call */
    gint64 deadline;         /* monotonic; 0: none */
} AdapterRequest;

/* Copies the spec, and starts nothing yet. */
Adapter *adapter_new(const AdapterSpec *spec);
void adapter_free(Adapter *adapter);

/* The next request starts a fresh process. */
void adapter_stop(Adapter *adapter);

/* The same, and that process is told how many values each input has. */
void adapter_set_arity(Adapter *adapter, int arity);

/* From now on, leaves out the effects on globals that the other version does not have. */
void adapter_set_other(Adapter *adapter, const Outline *other);

/* The names, as a set, of those that calls have changed. */
GHashTable *adapter_lone_globals(const Adapter *adapter);

/* Something that a call did and that cannot be compared, as "starts a program"; else NULL. */
const char *adapter_unseen(const Adapter *adapter);

/* Asks up to two adapters at once, adding one Trace for each input to `answers`. NULL adapters are
 * skipped. The deadline leaves later inputs unanswered. An interruption is a failure. */
bool adapters_ask(Adapter *const adapters[2], const AdapterRequest *request,
                  GPtrArray *const answers[2], GError **error);

/* What follows `word` and a space in each such line: of those before "ready", or for "arguments"
 * and "frame", of the last request. The array borrows its texts. */
GPtrArray *adapter_said(const Adapter *adapter, const char *word);
