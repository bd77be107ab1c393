/* The answer of `transitions`, about outputs or about failure rates. Its texts are interned or
 * borrowed, except the lines of a diff. */
#pragma once
#include "reports/render/figure.h"
#include "src/questions/shared/condition_notes.h"
#include "src/questions/shared/culprit_view.h"
#include "src/questions/shared/failed_builds.h"
#include "src/questions/shared/patch_notes.h"
#include "src/questions/shared/stale_builds.h"
#include "src/questions/transitions/state.h"
#include "stats/search/changes/unsteady.h"

typedef enum {
    PAIR_LOCATED,   /* neighbours that differ */
    PAIR_UNLOCATED, /* a change lies between them, or one has no result, or it is not confirmed */
    PAIR_INFERRED,  /* they agree, and no commit between them has a result */
    PAIR_KINDS,
} PairKind;

/* In the JSON answer. */
extern const char *const PAIR_KEYS[PAIR_KINDS];

/* Two commits of one strand. */
typedef struct {
    PairKind kind;
    const MapPoint *older, *newer;
    const MapPoint *merged_by; /* NULL on the trunk */
    size_t between;            /* commits */
    size_t strand, position;   /* of the newer */
    GPtrArray *changes;        /* of TargetChange, which it or the targets own; or NULL */
    const RateChange *rates;   /* or NULL */
    /* Of outputs, a run counts as failed if it is like the newer commit's. */
    ConfirmedPair confirmation;
    bool is_unconfirmed;    /* they are neighbours that seemed to differ */
    CulpritActions actions; /* of a located change of rate */
} CommitPair;

typedef struct {
    const char *target;
    CommitPair pair;       /* its kind is for this target alone */
    const char *states[2]; /* from, to */
    OutputDiff diff;
} TargetChange;

/* A step's output, or one of its parsed cases. */
typedef struct {
    const char *name, *step;
    bool is_case;
    GPtrArray *changes; /* of TargetChange */
    size_t n_located;
    const OutputProblem *problem;            /* why it was not searched; or NULL */
    const char *states[2], *fingerprints[2]; /* at OLD and NEW, unless there is a problem */
    OutputProblem *own_problem;              /* that problem, unless a channel owns it */
} OutputTarget;

/* The pooled rate of the commits from one change to the next. */
typedef struct {
    size_t first, last;
    size_t first_tested, last_tested, n_tested; /* of the commits that have a result */
    Counts counts;
} RateLevel;

typedef struct {
    const char *name;
    Counts counts;
    bool is_retired, fails_more;
} BoardRate;

typedef struct {
    const char *path;       /* of the report */
    const Report *report;   /* borrowed */
    const json_t *settings; /* likewise */
    TransitionsState *state;
    bool owns_state;
    json_t *stored; /* the JSON answer that it was read from, in place of the logs; or NULL */
    const Map *map;
    const char *ends[2];       /* the ids of OLD and NEW */
    const char *compared;      /* "output", "rates", or the word after --build */
    GArray *pairs[PAIR_KINDS]; /* of CommitPair: oldest first, and then those on branches */
    size_t n_visited;
    double elapsed, mean_per_build; /* seconds */
    bool descends, is_finished, is_out_of_runs, all_located;
    StaleDoubt stale;            /* about an answer that has no change */
    bool only_clean;             /* clean builds contradicted the incremental ones */
    FailedBuilds *failed_builds; /* NULL with --build, which compares them */
    PatchNotes *patches;
    ConditionNotes condition;

    /* Empty with --rates. */
    GPtrArray *targets; /* of OutputTarget */
    GArray *masks;      /* of MaskExample */
    bool *was_run;      /* by commit */
    bool nothing_builds;
    bool varies_by_build; /* two builds of one commit gave different outputs */

    /* Empty without it. */
    RateFindings *findings;
    GArray *levels, *boards; /* of RateLevel and BoardRate */
    bool has_given_up;
    Unsteadiness rig;
    int64_t rig_change_ms; /* since the epoch */
} TransitionsAnswer;

/* Borrows the report. With `needs_outputs`, the state has them even if the answer is stored. */
TransitionsAnswer *transitions_answer_read(const Report *report, bool needs_outputs,
                                           GError **error);
/* Of a search of outputs that is under way, without its failed builds and patches. Borrows all that
 * it is given. */
TransitionsAnswer *transitions_answer_of(TransitionsState *state, const json_t *header,
                                         GError **error);
void transitions_answer_free(TransitionsAnswer *answer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TransitionsAnswer, transitions_answer_free)

/* docs/transitions.md lists the keys. */
json_t *transitions_answer_to_json(const void *answer);

static inline const CommitPair *pair_at(const TransitionsAnswer *answer, PairKind kind, size_t i)
{
    return &g_array_index(answer->pairs[kind], CommitPair, i);
}

/* Why a pair is PAIR_UNLOCATED. */
typedef enum {
    UNLOCATED_UNFINISHED,  /* the search stopped before it was done with them */
    UNLOCATED_UNCONFIRMED, /* they are neighbours, and the difference did not hold up */
    UNLOCATED_NO_END,      /* one of the two could not be tested */
    UNLOCATED_UNTESTABLE,  /* the commits between them could not be */
    UNLOCATED_UNSETTLED,   /* more runs did not single out one of those */
    UNLOCATED_REASONS,
} UnlocatedReason;

UnlocatedReason unlocated_reason(const TransitionsAnswer *answer, const CommitPair *pair);

/* Of an unfinished search: the narrowest pair that is known to hide a change; or NULL. */
const CommitPair *transitions_next_change(const TransitionsAnswer *answer);
/* Rough, and as if each such pair hid just one change. 0 if there is nothing to go by. */
uint64_t transitions_runs_needed(const TransitionsAnswer *answer);

/* With --rates: the estimate, at the confidence that --alpha asks for. */
Rate transitions_rate(const TransitionsAnswer *answer, Counts counts);

/* A record for the report that spares later readers the logs; NULL if it is not worth one.
 * `flags` are those that the report keeps. */
json_t *answer_to_record(const TransitionsAnswer *answer, json_t *flags);

/* The parts of transitions_answer_read(). `older` and `newer` are positions on the strand. */
CommitPair commit_pair(const Map *map, PairKind kind, size_t strand, size_t older, size_t newer);
bool answer_add_outputs(TransitionsAnswer *answer, GError **error);
OutputTarget *answer_add_target(TransitionsAnswer *answer, const char *name, const char *step);
void target_change_free(TargetChange *change);
json_t *stored_answer_find(const Report *report);
bool answer_add_stored(TransitionsAnswer *answer, GError **error);
void answer_add_rates(TransitionsAnswer *answer);
