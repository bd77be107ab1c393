/* What the answers of searches for a culprit share, whether they follow failures or a number. */
#pragma once
#include "reports/render/table.h"
#include "src/base/json.h"
#include "src/model/map.h"
#include "stats/search/confirmation.h"

/* A table of suspects: begin it, add the rows that are shown, and end it with how many are not. */
void suspects_begin(Document *doc);
void suspects_add(Document *doc, const MapPoint *commit, double chance);
void suspects_end(Document *doc, size_t shown, size_t count);

/* Of the likeliest commit. `is_named` says that it is the answer. */
void culprit_cautions_view(Document *doc, const Map *map, size_t commit, bool is_named);

/* Begins the section on the search, with what it cost. */
void search_effort_view(Document *doc, const Search *search);

/* The command that goes on with an unfinished search. */
void search_resume_view(Document *doc, const char *command, const char *report, bool in_place,
                        bool lifts_budget);

json_t *commit_to_json(const Map *map, size_t commit);

/* Null if the pair has had no block. */
json_t *confirmation_to_json(const Map *map, const Confirmation *confirmation,
                             const ConfirmedPair *pair);

/* An object with the counts of runs and builds, and the rig time. */
json_t *search_effort_to_json(const Search *search);
