/* Finds the commit that changed a failure rate, in either direction, in the least rig time.
 * No I/O. Replaying the runs in their order rebuilds it. docs/bisect-method.md has the method. */
#pragma once
#include "stats/search/culprit/tuning.h"
#include "stats/search/search.h"

#include <glib.h>

#define CULPRIT_LOOK_RUNS 30

typedef enum { RIG_CALM, RIG_BURSTS, RIG_DRIFTS, RIG_FLASHES, RIG_KINDS } RigKind;

/* How well the ends are checked for a second step, once a culprit is found. */
typedef enum {
    CULPRIT_GLANCE, /* just enough runs to see that an end is like its side of the culprit */
    CULPRIT_LOOK,   /* CULPRIT_LOOK_RUNS of an end, unless its side never fails or always does */
    CULPRIT_LOOK_AT_BOTH,
} CulpritLook;

typedef struct {
    double confidence;      /* wanted chance that a named culprit is right, in (0.5, 1) */
    double smallest_change; /* "no change" excludes all as easy to see as 0 to this rate */
    size_t n_workers;       /* trials that may be outstanding at once; at least 1 */
    CulpritLook look;
    bool is_unconfirmed; /* as version 0.1.0 judged: on a calm rig, without checks */
    CulpritTuning tuning;
} CulpritOptions;

/* Confidence 0.95, smallest change 0.02, one worker, a glance. */
CulpritOptions culprit_default_options(void);

typedef struct Culprit Culprit;

/* Borrows SEARCH, for its graph, and for the costs and trees that steer the choice of runs. */
Culprit *culprit_new(const Search *search, const CulpritOptions *options);
/* Another search of the same history, with no runs. */
Culprit *culprit_new_like(const Culprit *other);
void culprit_free(Culprit *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Culprit, culprit_free)

/* As `next` of a Strategy. Asking again for a worker drops its outstanding trial. */
size_t culprit_next(Culprit *search, SearchRun *idle);

/* The same for a worker that may not build: whether to run its commit again. */
bool culprit_stays(Culprit *search, const SearchRun *idle);

/* Whether the search is well on its way to "no change". */
bool culprit_doubts_change(Culprit *search);

/* As `wish_build` of a Strategy. */
BuildWish culprit_next_build(Culprit *search, size_t rival);

/* The chance that a commit is the culprit or a parent of it, if there is a change. */
double culprit_finalist_chance(Culprit *search, size_t commit);

/* The likeliest candidate, and the commits that a confirmation must tell it from. */
enum { CULPRIT_MOST_PARENTS = 8 };
typedef struct {
    double probability;
    bool is_refuted; /* the commits on its two sides have run enough to show that they are alike */
    bool is_likely;  /* the runs so far make it worth confirming */
    size_t commit;   /* itself, or the nearest testable commit that has it; or NO_POINT */
    size_t parents[CULPRIT_MOST_PARENTS]; /* likewise, without it */
    size_t n_parents;
} CulpritSuspect;

CulpritSuspect culprit_suspect(Culprit *search);

/* The rates that BOARD should show next, without and with the likeliest candidate. */
void culprit_guess_rates(Culprit *search, size_t board, RateGuess guesses[2]);

typedef struct {
    double vary;    /* the chance that each build has a rate of its own */
    double mislead; /* that it has, and that the likeliest candidate is innocent */
} BuildDoubt;

BuildDoubt culprit_doubt_builds(Culprit *search);

/* Log marginal likelihood of all the runs. */
double culprit_log_evidence(Culprit *search);

/* `is_untestable` is the policy's word on the run's commit. */
void culprit_record(Culprit *search, const SearchRun *run, bool is_untestable);

/* Adds runs made before this search. */
void culprit_add_earlier(Culprit *search, size_t commit, size_t board, Counts counts);

typedef enum {
    CULPRIT_SEARCHING,       /* undecided: more runs would help */
    CULPRIT_FOUND,           /* `best` is the culprit */
    CULPRIT_NO_CHANGE,       /* the ends differ by less than `excluded_change` */
    CULPRIT_HIDDEN,          /* undecided: untestable commits keep the suspects from being split */
    CULPRIT_GRADUAL,         /* undecided: the rate changes, but no one commit could be confirmed */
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
    bool unexplained;      /* the rate changes elsewhere too; for no change, there and back */
    size_t undone_near;    /* in the latter case, about where */
    double rig[RIG_KINDS]; /* the chance of each kind of rig */
    uint64_t runs_needed;  /* rough estimate of further runs; 0 unless searching */
    bool awaits_change;    /* none has shown yet, so those runs are what would rule one out */
    double *posterior;     /* per commit, given that there is a change; sums to 1 */
    size_t *suspects; /* likeliest first, holding the confidence together; none for no change */
    size_t n_suspects;
    CulpritTested *tested; /* every commit with a result, in index order */
    size_t n_tested;
} CulpritAnswer;

/* What is known now; may be called at any time. Takes O(n log n) in the commits. */
CulpritAnswer *culprit_answer(Culprit *search);
void culprit_answer_free(CulpritAnswer *answer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CulpritAnswer, culprit_answer_free)
