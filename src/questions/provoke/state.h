/* A search for a condition, as far as its report has come. It keeps every failure by its signature,
 * since which of them are the bug may change with any run. */
#pragma once
#include "reports/file/report.h"
#include "stats/search/provoking.h"
#include "stats/search/run.h"

/* The settings hold, under this key, what there is to try:
 *   "knobs": [{"name", "levels": [CONDITION], "usual"}]
 *   "bases": [CONDITION], which every condition adds to. The next is taken if the test never passes
 *   "left_out": {NAME: WHY} */
#define CATALOGUE_KEY "conditions"

typedef enum {
    FAILURE_WANTED,
    FAILURE_OTHER,
    FAILURE_COLLISION, /* copies got in each other's way */
    FAILURE_SLOWDOWN,  /* a timeout that only the slowdown caused */
} FailureKind;

typedef enum {
    BUG_DOUBT_NONE,
    BUG_DOUBT_SILENT,  /* they have no message to be known by */
    BUG_DOUBT_SEVERAL, /* no plain run failed, and there is more than one message */
    BUG_DOUBT_CAUSE,   /* no plain run failed, and the condition may break a sound test */
} BugDoubt;

typedef struct {
    uint64_t count;
    double seconds;
} TimedRuns;

/* The failures of one signature under one condition. */
typedef struct {
    const char *signature; /* interned */
    bool timed_out;        /* by the step's own limit */
    bool is_set_aside;     /* by --match or --case */
    TimedRuns runs[3];     /* at each end, and fresh */
    uint64_t quick;        /* of those, the ones that were no slower than passes often are */
    FailureKind kind;
    uint64_t example; /* the number of an iteration */
} ArmFailure;

typedef struct {
    Arm *arm;
    const char *text; /* interned */
    unsigned copies;
    unsigned naps;
    bool only_pauses; /* so it about doubles the test's time, and no more */
    bool only_delays; /* it does nothing that a scheduler could not */
    TimedRuns passes[3], unjudged[3];
    double pass_squares;  /* the sum of the squares of the passes' seconds */
    GArray *failures;     /* of ArmFailure */
    const char *obstacle; /* why it is barred; or NULL */
} ArmLog;

typedef struct {
    json_t *catalogue;
    size_t base;
    bool has_match;
    Provoking *search;
    GPtrArray *logs;         /* of ArmLog, by arm */
    json_t *unreached;       /* its keys name the programs that naps did not reach */
    bool is_beyond_naps;     /* they reach nothing */
    GHashTable *silent;      /* a set of signatures */
    GHashTable *usual_lines; /* see failure_signature(); only of new runs */
    unsigned passes_read;
    uint64_t runs; /* under any base */
} ProvokeState;

/* `report` may be NULL. */
ProvokeState *provoke_state_new(const json_t *header, const json_t *settings, const Report *report,
                                GError **error);
void provoke_state_free(ProvokeState *state);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProvokeState, provoke_state_free)

/* As provoking_next(), and returns the data of the run's iteration; NULL if the search is over. */
json_t *provoke_state_next(ProvokeState *state, size_t *end, bool must_choose);

/* Writes into the iteration's data how it ended. */
void provoke_state_label(ProvokeState *state, Iteration *iteration, Reading reading,
                         const char *case_glob);

void provoke_state_add(ProvokeState *state, const Iteration *iteration);

const ArmLog *provoke_state_log(const ProvokeState *state, const Arm *arm);

/* What the steps that run once a visit took. */
double provoke_setup_seconds(const Iteration *iteration);
