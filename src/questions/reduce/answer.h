/* What `reduce` has found, from its report alone. */
#pragma once
#include "src/questions/reduce/state.h"
#include "src/questions/shared/stale_builds.h"

typedef enum { REDUCE_FOUND, REDUCE_INDEPENDENT, REDUCE_UNDECIDED } ReduceOutcome;

/* It borrows the report. */
typedef struct {
    ReduceState *state;
    SubsetFindings found;
    ReduceOutcome outcome;
    const char *report;
    bool is_spent; /* --max-runs stopped it */
    bool in_place;
    StaleDoubt stale; /* about sets that seem alike */
    SetResults ends[2];
    const char *patch;    /* of the smallest set of hunks; NULL if the report lacks it */
    const char *commit;   /* that has just those hunks; likewise */
    char *resume;         /* NULL if more runs would not help */
    uint64_t runs_needed; /* rough, and as if one item were to blame; 0 if it cannot be told */
    LogExcerpt failure;   /* at the smallest set, or else anywhere */
    LogExcerpt obstacle;  /* of a run that gave no result */
} ReduceAnswer;

bool reduce_answer_read(ReduceAnswer *answer, const Report *report, GError **error);
void reduce_answer_clear(ReduceAnswer *answer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ReduceAnswer, reduce_answer_clear)

const char *reduce_outcome_name(ReduceOutcome outcome);
const char *reduce_label(const ReduceState *state, guint item);

json_t *reduce_answer_to_json(const void *answer);
