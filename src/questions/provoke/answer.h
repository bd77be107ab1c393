#pragma once
#include "reports/count/judge.h"
#include "src/questions/provoke/state.h"

typedef enum {
    PROVOKE_FOUND,
    PROVOKE_NO_GAIN,
    PROVOKE_NEVER_FAILED,
    PROVOKE_UNTESTABLE,
    PROVOKE_UNFINISHED,
    PROVOKE_UNCONFIRMED, /* `best` brings a failure that may not be the user's bug */
} ProvokeOutcome;

/* The failures of one signature and kind, under any condition. */
typedef struct {
    const char *signature;
    FailureKind kind;
    uint64_t count, in_plain;
    const char *condition; /* under which most of them came */
    uint64_t under_it;
} ProvokedFailures;

typedef struct {
    ProvokeState *state;
    const char *report; /* borrowed */
    ProvokeOutcome outcome;
    BugDoubt doubt;
    bool has_ends;
    const ArmLog *plain, *best; /* `best` is NULL unless one was found */
    Yield best_yield;           /* with one end, of the fresh runs alone */
    GPtrArray *tried;           /* of ArmLog, the fastest to fail first */
    GArray *failures;           /* of ProvokedFailures */
    char *command;              /* that reproduces `best`; or NULL */
    LogExcerpt log;             /* of a failure that counts, if there is one */
    const char *log_condition;
} ProvokeAnswer;

/* Clear the answer even if this fails. */
bool provoke_answer_read(ProvokeAnswer *answer, const Report *report, GError **error);
void provoke_answer_clear(ProvokeAnswer *answer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProvokeAnswer, provoke_answer_clear)

/* Of a ProvokeAnswer. docs/provoke.md lists the keys. */
json_t *provoke_answer_to_json(const void *answer);
