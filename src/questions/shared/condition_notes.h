/* What an answer says about --condition, --provoke and background steps. */
#pragma once
#include "reports/file/report.h"
#include "reports/render/document.h"
#include "stats/counts.h"

/* The texts are interned, and NULL where they have no meaning. */
typedef struct {
    const char *condition; /* under which every test ran */
    const char *chosen_in; /* the report in which --provoke looked for one */
    const char *unreached; /* the parts that would excuse what its naps did not reach */
    const char *dead_step; /* a background step that died in runs which count as failures */
    uint64_t failed, failed_without_it;
} ConditionNotes;

ConditionNotes condition_notes_read(const Report *report);

/* Sets "condition", "provoke_report" and "background_died", where they apply. */
void condition_notes_write_json(ConditionNotes notes, json_t *answer);

/* For a condition_is_local(). */
void condition_notes_view_reach(Document *doc);

void condition_notes_view(Document *doc, ConditionNotes notes);

/* Whether failures were seen, but so seldom that the answer should suggest --provoke. */
bool condition_notes_suggest(ConditionNotes notes, Counts counts);
