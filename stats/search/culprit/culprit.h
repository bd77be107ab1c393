/* Finds the commit that changed a failure rate, in either direction, in the least rig time.
 * No I/O. The answer depends only on the counts recorded, never on their order, so replaying a
 * report rebuilds it. docs/bisect-method.md explains the method. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "stats/counts.h"

#define CULPRIT_NONE SIZE_MAX
#define CULPRIT_LOOK_RUNS 30

/* A history as indices 0 .. n_commits - 1, every parent before its children.
 *
 * The candidates are the commits that are ancestors of exactly one end, an end being its own
 * ancestor. If OLD is an ancestor of NEW, pass OLD and OLD..NEW. If it is not, pass OLD...NEW and
 * the merge bases: the change may then be found on either side. Leave out parents that are not in
 * the graph. */
typedef struct {
    size_t n_commits; /* at least 2 */
    /* Commit i's parents are parents[parent_start[i]] .. parents[parent_start[i + 1] - 1], first
     * parent first. Both NULL: a straight line. */
    const size_t *parent_start;
    const size_t *parents;
    size_t old_end, new_end; /* must differ */
    /* Prior weight of each commit, on any scale; NULL for equal weights. A commit of weight 0 is
     * never blamed but may be run. At least one candidate must weigh more than 0. */
    const double *weights;
} CulpritGraph;

/* How well the ends are checked for a second step, once a culprit is found. */
typedef enum {
    CULPRIT_GLANCE, /* a few runs, where a large step could hide; at 99% confidence, as the next */
    CULPRIT_LOOK,   /* CULPRIT_LOOK_RUNS of an end, unless its side never fails or always does */
    CULPRIT_LOOK_AT_BOTH,
} CulpritLook;

typedef struct {
    double confidence;      /* wanted chance that a named culprit is right, in (0.5, 1) */
    double switch_cost;     /* what moving a worker to another commit costs, in runs */
    double smallest_change; /* "no change" excludes all as easy to see as 0 to this rate */
    uint64_t max_runs;      /* budget of culprit_record() calls that are not lost; 0 for none */
    size_t n_workers;       /* trials that may be outstanding at once; at least 1 */
    CulpritLook look;
} CulpritOptions;

/* Confidence 0.95, switch cost 10, smallest change 0.02, no budget, one worker, a glance. */
CulpritOptions culprit_default_options(void);

typedef struct Culprit Culprit;

/* Copies what it needs from GRAPH. Breaking the contract above is a programming error. */
Culprit *culprit_new(const CulpritGraph *graph, const CulpritOptions *options);
void culprit_free(Culprit *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Culprit, culprit_free)

/* Cheap: call them whenever the measured costs change. They steer choices, never the answer. */
void culprit_set_switch_cost(Culprit *search, double runs);
void culprit_set_look(Culprit *search, CulpritLook look);

/* One run of the test. Boards are small indices for rigs that may differ in failure rate; workers
 * on the same machine share a board. */
typedef struct {
    size_t worker; /* below n_workers */
    size_t board;
    size_t commit;
} CulpritTrial;

typedef enum {
    CULPRIT_NEXT_RUN,  /* run trial->commit, then call culprit_record() */
    CULPRIT_NEXT_WAIT, /* ask again once an outstanding trial has been recorded */
    CULPRIT_NEXT_DONE, /* nothing is outstanding, and the search is over or out of budget */
} CulpritNext;

/* Chooses the next run of an idle worker. On entry TRIAL names the worker, its board and the commit
 * it has built (CULPRIT_NONE for none). On CULPRIT_NEXT_RUN, trial->commit is the commit to run.
 * Asking again for a worker drops its outstanding trial. A retired worker just stops asking.
 * A search may go on for a few runs after its status is decided, while they are cheap. */
CulpritNext culprit_next(Culprit *search, CulpritTrial *trial);

typedef enum {
    CULPRIT_PASS,
    CULPRIT_FAIL,
    /* Does not build, or exits 125. The commit is avoided, unless it has also passed or failed:
     * then this counts as CULPRIT_SET_ASIDE. */
    CULPRIT_UNTESTABLE,
    /* Ran, but says nothing, such as a failure with another signature. A commit that gives almost
     * nothing else becomes untestable. */
    CULPRIT_SET_ASIDE,
    CULPRIT_LOST, /* lab fault or interruption: frees the worker and counts nowhere */
} CulpritOutcome;

/* Records a run and charges it to the budget, in constant time. The trial need not come from
 * culprit_next(): replayed and manual results go here too, with worker CULPRIT_NONE. */
void culprit_record(Culprit *search, const CulpritTrial *trial, CulpritOutcome outcome);

typedef Counts CulpritCounts;

/* Adds runs made before this search. They count as evidence but not toward the budget. */
void culprit_add_earlier(Culprit *search, size_t commit, size_t board, CulpritCounts counts);

typedef enum {
    CULPRIT_SEARCHING,       /* undecided: more runs would help */
    CULPRIT_FOUND,           /* `best` is the culprit */
    CULPRIT_NO_CHANGE,       /* the ends differ by less than `excluded_change` */
    CULPRIT_HIDDEN,          /* undecided: untestable commits keep the suspects from being split */
    CULPRIT_ENDS_UNTESTABLE, /* undecided: no change seen, but an end cannot be run */
} CulpritStatus;

typedef struct {
    CulpritCounts counts;
    double rate;      /* failed / runs; 0 with no runs */
    double low, high; /* Wilson interval at the search's confidence */
} CulpritRate;

typedef struct {
    size_t commit;
    CulpritCounts counts; /* over all boards, earlier runs included */
    uint64_t set_aside;
    bool untestable;
    bool has_best; /* `best` is this commit or an ancestor: it is on the "after" row */
} CulpritTested;

/* No field is ever NaN or infinite. */
typedef struct {
    CulpritStatus status;
    size_t best;               /* the likeliest candidate, whatever the status */
    double probability;        /* posterior[best] */
    double change_probability; /* that any commit changed the rate */
    /* The table: runs of commits without and with `best`. If `best` is an ancestor of OLD alone,
     * OLD's runs are in `after` and NEW's in `before`. */
    CulpritRate before, after;
    double p;          /* two-sided Fisher test of the table, stratified if boards differ */
    double p_adjusted; /* corrected for the number of candidates */
    CulpritRate old_end, new_end; /* runs of the two ends alone */
    double excluded_change;       /* the ends' rates differ by less than this, at the confidence */
    bool unexplained;     /* the rate changes elsewhere too; for no change, there and back */
    uint64_t runs;        /* charged to the budget */
    uint64_t runs_needed; /* rough estimate of further runs; 0 unless searching */
    double *posterior;    /* per commit, given that there is a change; sums to 1 */
    size_t *suspects;     /* likeliest first, holding the confidence together; none for no change */
    size_t n_suspects;
    CulpritTested *tested; /* every commit with a result, in index order */
    size_t n_tested;
} CulpritAnswer;

/* What is known now; may be called at any time. Takes O(n log n) in the commits. */
CulpritAnswer *culprit_answer(Culprit *search);
void culprit_answer_free(CulpritAnswer *answer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CulpritAnswer, culprit_answer_free)
