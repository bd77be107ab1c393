/* Finds the commit that changed a failure rate, in either direction, in the least rig time.
 * No I/O. The answer depends only on the counts recorded, never on their order, so replaying a
 * report rebuilds it. docs/bisect-method.md explains the method. */
#pragma once
#include "stats/counts.h"
#include "stats/search/run.h"

#include <glib.h>

#define CULPRIT_LOOK_RUNS 30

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
    size_t n_workers;       /* trials that may be outstanding at once; at least 1 */
    CulpritLook look;
} CulpritOptions;

/* Confidence 0.95, switch cost 10, smallest change 0.02, one worker, a glance. */
CulpritOptions culprit_default_options(void);

typedef struct Culprit Culprit;

/* Copies what it needs from GRAPH. Breaking the contract above is a programming error. */
Culprit *culprit_new(const Graph *graph, const CulpritOptions *options);
void culprit_free(Culprit *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Culprit, culprit_free)

/* Cheap: call them whenever the measured costs change. They steer choices, never the answer. */
void culprit_set_switch_cost(Culprit *search, double runs);
void culprit_set_look(Culprit *search, CulpritLook look);

/* As `next` of a Strategy. Asking again for a worker drops its outstanding trial. A search may go
 * on for a few runs after its status is decided, while they are cheap. */
size_t culprit_next(Culprit *search, const SearchRun *idle);

/* Takes constant time. `is_untestable` is the policy's word on the run's commit. */
void culprit_record(Culprit *search, const SearchRun *run, bool is_untestable);

/* Adds runs made before this search. */
void culprit_add_earlier(Culprit *search, size_t commit, size_t board, Counts counts);

typedef enum {
    CULPRIT_SEARCHING,       /* undecided: more runs would help */
    CULPRIT_FOUND,           /* `best` is the culprit */
    CULPRIT_NO_CHANGE,       /* the ends differ by less than `excluded_change` */
    CULPRIT_HIDDEN,          /* undecided: untestable commits keep the suspects from being split */
    CULPRIT_ENDS_UNTESTABLE, /* undecided: no change seen, but an end cannot be run */
} CulpritStatus;

typedef struct {
    Counts counts;
    double rate;      /* failed / runs; 0 with no runs */
    double low, high; /* Wilson interval at the search's confidence */
} CulpritRate;

typedef struct {
    size_t commit;
    Counts counts; /* over all boards, earlier runs included */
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
