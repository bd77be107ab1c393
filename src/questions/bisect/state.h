/* A bisection as far as its report has come. Loading replays the report; a running search adds
 * each iteration in the same way. docs/bisect.md lists the records. */
#pragma once
#include "reports/count/judge.h"
#include "reports/file/report.h"
#include "src/questions/bisect/state_history.h"
#include "stats/search/costs.h"

typedef struct {
    History *history;
    json_t *question; /* the latest "question" record */
    Criteria criteria;
    CulpritOptions options;
    Culprit *search;
    const char *stop;  /* why the last sitting ended early; interned, or NULL */
    json_t *earlier;   /* the "earlier" records in use */
    bool distrusts;    /* fresh runs contradicted them, so there are none */
    json_t *details;   /* the latest "details" record; or NULL */
    GPtrArray *boards; /* interned names, by the search's index */
    uint64_t results[RESULT_COUNT];
    uint64_t last_of[RESULT_COUNT]; /* iteration numbers; 0 for none */
    size_t last_commit;             /* of the latest iteration; or CULPRIT_NONE */
    GHashTable *examples;
    Costs costs;
} Bisection;

/* `records` are the report's own, in order. */
Bisection *bisection_new(const json_t *records, size_t n_workers, GError **error);
Bisection *bisection_load(const Report *report, size_t n_workers, GError **error);
void bisection_free(Bisection *bisection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bisection, bisection_free)

/* Those of an "earlier" record. */
Counts bisection_earlier_counts(const json_t *record);

/* The search's index for a target, which may be NULL. */
size_t bisection_board(Bisection *bisection, const char *target);

/* Counts an iteration whose data has a "result". `worker` is CULPRIT_NONE unless the search
 * proposed it. */
void bisection_add(Bisection *bisection, const Iteration *iteration, size_t worker);

/* The number of an iteration with that result at that commit; or 0. */
uint64_t bisection_example(const Bisection *bisection, size_t commit, CulpritOutcome result);

/* Iterations that were not lab faults. They are what --max-runs limits. */
uint64_t bisection_runs(const Bisection *bisection);
bool bisection_is_out_of_budget(const Bisection *bisection);

/* Whether both ends are untestable and no commit has given a result: the pipeline is at fault. */
bool bisection_is_hopeless(const Bisection *bisection);

/* Whether any run, here or earlier, has passed or failed. */
bool bisection_has_evidence(const Bisection *bisection);

/* In runs: as given, or else as measured, or else a guess. */
double bisection_switch_cost(const Bisection *bisection);

/* What to run next on a single rig that stands at the last commit; CULPRIT_NONE once it is over. */
size_t bisection_next_commit(Bisection *bisection);
