/* The answer of `bisect`. */
#pragma once
#include "reports/count/breakdown.h"
#include "src/questions/bisect/state.h"
#include "src/questions/shared/condition_notes.h"
#include "src/questions/shared/culprit_view.h"
#include "src/questions/shared/failed_builds.h"
#include "src/questions/shared/hunks_offer.h"
#include "src/questions/shared/patch_notes.h"
#include "src/questions/shared/stale_builds.h"
#include "stats/search/culprit/misfit.h"

typedef enum {
    BISECT_CULPRIT,
    BISECT_NO_CHANGE,
    /* The rest are undecided. */
    BISECT_HIDDEN,
    BISECT_GRADUAL,
    BISECT_OUTAGE,
    BISECT_STALE, /* only from bisect_answer_read(); `stale` says why */
    BISECT_ENDS_UNTESTABLE,
    BISECT_NOTHING_TESTABLE,
    BISECT_NEVER_FAILS, /* a walk back has nothing to look for */
    BISECT_OUT_OF_RUNS,
    BISECT_STOPPED, /* the bisection's `stop` says why */
} BisectOutcome;

enum { POSTERIOR_BUCKETS = 200 };

typedef struct {
    const Bisection *bisection; /* borrowed, as are the next two */
    const Map *map;
    const Search *search;
    CulpritAnswer *found;
    BisectOutcome outcome;
    bool is_fix;
    ConfirmedPair confirmation;
    bool awaits_audit; /* of earlier runs, by fresh ones */
    uint64_t runs_needed;
    double seconds_needed;
    /* The posterior, summed over `bucket_width` commits at a time. */
    double buckets[POSTERIOR_BUCKETS];
    size_t n_buckets, bucket_width;

    /* Only from bisect_answer_read(). */
    const Report *report; /* borrowed */
    SearchRun next;       /* what a person should test; its point is NO_POINT if nothing */
    RigChange rig_change;
    int64_t rig_change_ms; /* since the epoch */
    GArray *ranges;        /* of LikelyRange: equally likely neighbours, the likeliest first */
    Breakdown *breakdown;
    FailedBuilds *failed_builds;
    PatchNotes *patches;
    ConditionNotes condition;
    bool failures_agree;   /* in the answer about a fault: the tests fail alike at both ends */
    FaultLead other_fault; /* one that the runs show and no search traced; its step may be NULL */
    bool same_outputs;     /* the culprit's kept build is identical to its parent's */
    StaleDoubt stale;
    CulpritActions actions;
    HunksOffer offer;
    LogExcerpt failing_log;
    LogExcerpt obstacle_log; /* what keeps the search from an answer */
} BisectAnswer;

/* What is known so far, without reading the report. */
BisectAnswer bisect_standing(Bisection *bisection);

/* The whole answer. `bisection` was made from `report`. Clear the answer even if this fails. */
bool bisect_answer_read(BisectAnswer *answer, Bisection *bisection, const Report *report,
                        GError **error);

void bisect_answer_clear(BisectAnswer *answer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BisectAnswer, bisect_answer_clear)

static inline bool bisect_is_undecided(const BisectAnswer *answer)
{
    return answer->outcome > BISECT_NO_CHANGE;
}

/* The fault that counts in place of failed tests; NULL if there is none. */
static inline const StepFault *bisect_fault(const BisectAnswer *answer)
{
    const StepFault *fault = &answer->bisection->state->criteria.fault;
    return fault->step ? fault : NULL;
}

/* The searches inside submodules that this answer's culprit moves; NULL after the last. */
const InnerSearch *bisect_inner_at(const BisectAnswer *answer, size_t index);

/* As bisect_standing(), with the submodule's own ids. */
BisectAnswer bisect_inner_standing(const InnerSearch *inner);

/* Whether an inner search has found a change that is not the one of the culprit around it. */
bool bisect_is_other_change(const BisectAnswer *outer, const InnerSearch *inner,
                            const BisectAnswer *standing);

/* The check of this answer's culprit by --revert; NULL if none has begun. */
const RevertCheck *bisect_revert(const BisectAnswer *answer);

/* Whether the answer has to say how a revert went, if only that it is unfinished. */
static inline bool bisect_has_revert(const BisectAnswer *answer)
{
    return bisect_revert(answer) ||
           (answer->outcome == BISECT_CULPRIT && answer->bisection->wants_revert);
}

/* Whether more runs would bring it nearer to an answer. */
static inline bool bisect_is_unfinished(const BisectAnswer *answer)
{
    return answer->outcome >= BISECT_OUT_OF_RUNS;
}

/* As the user typed it. */
const char *bisect_end_name(const BisectAnswer *answer, bool is_new);

/* Of a BisectAnswer. docs/bisect.md lists the keys. */
json_t *bisect_answer_to_json(const void *answer);
