/* `bisect --revert`, for failures and for a number: the stage that sets NEW against a commit which
 * takes the culprit back. */
#pragma once
#include "reports/count/search_state.h"
#include "reports/render/document.h"
#include "src/space/space.h"
#include "stats/search/reversal.h"

/* The latest "revert" record, and its runs. */
typedef struct {
    json_t *record;     /* NULL if there is none */
    SearchState *state; /* NULL if the revert did not apply */
    Reversal *strategy;
} RevertCheck;

void revert_check_clear(RevertCheck *revert);

/* Makes the commit, and returns the record that begins the stage, without its number. A revert that
 * cannot be made is a finding, and must not cost the answer. */
json_t *revert_record(const Map *map, size_t culprit, size_t parent, Space *space);

/* The points of the stage; NULL if the revert did not apply. */
Map *revert_map(const json_t *record);

/* `revert` may be NULL from here on, for one that has not begun. */
ReversalOutcome revert_outcome(const RevertCheck *revert);

/* Whether its runs gave a result, so that a resume need not try again. */
bool revert_is_settled(const RevertCheck *revert);

/* Whether its runs are of the commit that the new record has. */
bool revert_goes_on(const RevertCheck *revert, const json_t *record);

/* Begins the section. `finding` replaces the usual words for the outcome, unless it is NULL. */
void revert_view(Document *doc, const RevertCheck *revert, const char *culprit,
                 const char *new_name, const char *finding);

json_t *revert_to_json(const RevertCheck *revert);
