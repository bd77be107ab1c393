/* Runs inputs on both versions and says how each came out. A difference stands only if both
 * versions repeat what they did, and a timeout only if a far longer wait ends the same way. */
#pragma once
#include "src/questions/diverge/pair.h"

typedef struct {
    VersionPair *pair;
    TraceRules rules;
    const char *user_command; /* --compare-with; or NULL */
    GError *user_error;       /* its first failure, after which it is not run */
    double limit;             /* seconds: the user's, for a call */
    double quick_limit;       /* the first try's, so that endless loops cost little */
    bool is_shrinking;
    bool saw_nondeterminism;
    unsigned n_cases, n_stopped, n_lone_timeouts;
    unsigned next_stopped_check;
    CallEnding proven_stop[SIDES]; /* how a long wait last ended there; END_RETURN: none did */
} Judge;

typedef struct {
    char *input;
    Trace *traces[SIDES]; /* if nondeterministic, two runs of `unsteady` */
    Difference difference;
    TraceSide unsteady;
    bool is_costly;
    bool was_awaited; /* a lone timeout has had its long wait */
} Judged;

/* It must not move afterwards. */
void judge_init(Judge *judge, VersionPair *pair, const json_t *options);

/* A Judged for each input, or for the first of them if the deadline (0: none) passes. */
GPtrArray *judge_inputs(Judge *judge, const GPtrArray *inputs, gint64 deadline, GError **error);

/* Puts a mismatch to many more runs, in fresh processes, which may change its kind. */
bool judge_confirm(Judge *judge, Judged *judged, GError **error);

/* One request to one version. */
Trace *judge_ask(Judge *judge, TraceSide side, const char *verb, const char *input, GError **error);
