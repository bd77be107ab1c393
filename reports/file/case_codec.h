/* Cases as a report stores them: each name once in the file, and outcomes as runs over the names.
 */
#pragma once
#include "src/model/cases.h"

typedef struct {
    GPtrArray *list;   /* interned */
    GHashTable *index; /* name to position + 1; filled only when encoding */
    size_t indexed;
    size_t announced; /* how many the file already holds */
} CaseNames;

CaseNames *case_names_new(void);
void case_names_free(CaseNames *names);

/* The "names" record for those that encoding has added since the last call; or NULL. */
json_t *case_names_announce(CaseNames *names);

/* False if the record is malformed, or the names before it are missing. */
bool case_names_learn(CaseNames *names, const json_t *record);

/* Sets "cases" and "notes" in a step's object. */
void cases_encode(const CaseSet *cases, CaseNames *names, json_t *step);

/* NULL if malformed. */
CaseSet *cases_decode(const json_t *step, const CaseNames *names);
