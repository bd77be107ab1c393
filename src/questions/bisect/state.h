/* A bisection as far as its report has come. docs/bisect.md lists the records. */
#pragma once
#include "reports/count/search_state.h"
#include "src/questions/shared/inner/state.h"
#include "src/questions/shared/revert.h"
#include "stats/search/culprit/strategy.h"
#include "stats/search/walk/walk_back.h"

/* Why the last command stopped early. */
typedef enum { STOP_NONE, STOP_TIMEOUT, STOP_YIELD, STOP_LAB_FAULTS, STOP_COUNT } BisectStop;

/* As the "stop" record and the answer spell them; NULL for STOP_NONE. */
extern const char *const bisect_stop_names[STOP_COUNT];

/* A report in the store whose runs count too. */
typedef struct {
    const char *path; /* interned */
    uint64_t runs;
} EarlierReport;

/* What an "earlier" record has for its report, if it holds marks. */
#define MARKS_REPORT "git bisect"

/* How far a search with no good commit has walked back. */
typedef struct {
    WalkBack *strategy; /* NULL if OLD was typed */
    uint64_t distance;  /* of OLD from NEW, in first parents */
    uint64_t obstacles; /* untestable commits in a row that it passed on its way to OLD */
    bool is_last;       /* OLD has no parent */
    bool is_marked; /* OLD is the outermost good mark of a `git bisect`: it has not walked yet */
} Walk;

/* The latest "details" record. */
typedef struct {
    size_t commit;      /* NO_POINT if there is none */
    const char *author; /* interned; or NULL */
    char **paths;       /* the first of the `n_paths` that it changes */
    uint64_t n_paths;
} CommitDetails;

typedef struct Bisection Bisection;

/* The search inside a submodule that a culprit moves. */
typedef struct {
    const json_t *record; /* that began it */
    Bisection *bisection; /* NULL if the record has a "problem" */
    Map *own_map;         /* likewise; see inner_own_map() */
} InnerSearch;

struct Bisection {
    SearchState *state;
    CulpritStrategy *strategy;
    const char *match; /* the signature as typed; or NULL */
    bool in_place;
    bool by_hand;
    BisectStop stop;
    GArray *earlier;      /* of EarlierReport */
    GArray *earlier_logs; /* of LogExcerpt: failures from those */
    bool distrusts;       /* fresh runs contradicted the earlier ones, so there are none */
    bool only_clean;      /* clean builds contradicted the incremental ones */
    CommitDetails details;
    bool wants_revert;
    Walk walk;

    /* The search for failed tests comes first, and owns the stages that follow it. */
    Bisection *first;  /* may be itself */
    Bisection *tracer; /* the search for the latest fault in `traced`; or NULL */
    GArray *traced;    /* of StepFault */
    json_t *begun;     /* from inner_records() */
    GArray *inner;     /* of InnerSearch, one for each of those */
    RevertCheck revert;
    uint64_t last_stage;
};

/* `records` are the report's own, in order. The iterations come from `report`, if not NULL. */
Bisection *bisection_new(const json_t *records, const Report *report, size_t n_workers,
                         GError **error);
void bisection_free(Bisection *bisection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bisection, bisection_free)

/* The search that gives the answer: the one for a fault, if it has something to say. */
Bisection *bisection_current(Bisection *first);

/* WALK_ARRIVED if it does not walk. */
WalkStatus bisection_walk_status(const Bisection *bisection);

/* A copy of the log of a failure at that commit, if an earlier report had one. */
LogExcerpt bisection_earlier_log(const Bisection *bisection, size_t commit);

/* What a person should run next. Its point is NO_POINT once the search is over. */
SearchRun bisection_next_by_hand(Bisection *bisection);
