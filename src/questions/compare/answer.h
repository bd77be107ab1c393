/* The answer of `compare`. Begin it, give it its two sides, and conclude. */
#pragma once
#include "reports/count/comparison.h"
#include "src/questions/shared/condition_notes.h"
#include "src/questions/shared/failed_builds.h"
#include "src/questions/shared/failure_lead.h"
#include "src/questions/shared/patch_notes.h"
#include "stats/search/run.h"

typedef struct {
    CompareOptions options;
    const json_t *metrics; /* borrowed: the names given to --metric; or NULL */
    Sample *sides[SIDE_COUNT];
    Comparison *comparison;      /* once concluded */
    FailedBuilds *failed_builds; /* NULL unless it ran the sides */
    PatchNotes *patches;         /* likewise */
    FailureLead lead;            /* all zero unless it ran the sides */
    Rebuild rebuild;
    bool ended_on_lab_faults;
    ConditionNotes condition;
} CompareAnswer;

/* `options` are the flags of the command, or those that its report kept. */
CompareAnswer compare_answer_begin(const json_t *options);
void compare_answer_clear(CompareAnswer *answer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CompareAnswer, compare_answer_clear)

/* Judges by these flags' metrics instead, if they name any. They are borrowed. */
void compare_answer_choose_metrics(CompareAnswer *answer, const json_t *options);

/* Takes both sides from the report of a comparison that ran them. The filter is borrowed. */
bool compare_answer_read(CompareAnswer *answer, const Report *report, const StepFilter *filter,
                         GError **error);

/* Notes which steps and cases these flags leave out. Call it once there are sides. */
void compare_answer_name_filter(CompareAnswer *answer, const json_t *options);

bool compare_answer_conclude(CompareAnswer *answer, GError **error);

/* Once it is concluded: for a regression, a log and the search to make next. */
bool compare_answer_read_lead(CompareAnswer *answer, const Report *report, GError **error);

/* ABORT if it ended on lab faults, unless those follow the commit. */
Verdict compare_answer_verdict(const CompareAnswer *answer);

/* Of a CompareAnswer. */
json_t *compare_answer_to_json(const void *answer);
