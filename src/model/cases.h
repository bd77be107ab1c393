/* The test cases of one run of one step, in memory proportional to the distinct names. */
#pragma once
#include "src/base/json.h"
#include "src/model/verdict.h"

#include <stdint.h>

typedef enum {
    OUTCOME_PASSED,
    OUTCOME_FAILED,
    OUTCOME_ERROR, /* it could not be judged: neither a pass nor a test failure */
    OUTCOME_SKIPPED,
    OUTCOME_UNDECIDED,
    OUTCOME_COUNT,
} Outcome;

static inline bool outcome_is_wrong(Outcome outcome)
{
    return outcome == OUTCOME_FAILED || outcome == OUTCOME_ERROR;
}

/* "passed", "failed"...: the JSON keys. */
const char *outcome_name(Outcome outcome);
bool outcome_from_name(const char *name, Outcome *outcome);

enum { CASE_NAME_LIMIT = 4096, CASE_MESSAGE_LIMIT = 1024 }; /* bytes */

typedef struct {
    const char *name;               /* case_name_intern(), UTF-8: equal names are equal pointers */
    uint32_t counts[OUTCOME_COUNT]; /* every attempt */
    char *message;                  /* of the first failure or error that had one; or NULL */
    json_t *details;                /* an owned object that the report keeps; or NULL */
} Case;

typedef struct CaseSet {
    GArray *items; /* of Case, in order of first appearance */
    /* Those whose name or message was masked, as the step wrote them; or NULL. They are for judging
     * a live run, and must never be kept or shown. */
    struct CaseSet *unmasked;
    GHashTable *index; /* private */
} CaseSet;

/* As g_intern_string(), whose memory grows with the square of the number of strings. */
const char *case_name_intern(const char *name);

CaseSet *case_set_new(void);
void case_set_free(CaseSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CaseSet, case_set_free)

/* Counts one attempt. `message` may be NULL, and both texts may hold any bytes. A name past the
 * limit ends in a digest of the whole. The case returned moves at the next addition. */
Case *case_set_add(CaseSet *set, const char *name, Outcome outcome, const char *message);

void case_set_add_all(CaseSet *set, const CaseSet *more);

/* Fills in `unmasked` from the same results, read with their secrets. */
void case_set_note_unmasked(CaseSet *set, const CaseSet *plain);

/* By interned name; NULL if absent. */
Case *case_set_find(CaseSet *set, const char *name);

/* Keeps the cases for which `keep`, which may change their counts, is true. */
void case_set_filter(CaseSet *set, bool (*keep)(Case *item, void *context), void *context);

/* These two take NULL as the empty set. */
size_t case_set_size(const CaseSet *set);
uint64_t case_set_total(const CaseSet *set, Outcome outcome);

/* BAD on any failure or error, else GOOD on any pass, else NA. */
Verdict case_set_verdict(const CaseSet *set);

static inline Case *case_set_at(const CaseSet *set, size_t index)
{
    return &g_array_index(set->items, Case, index);
}
