/* The answer of `replay`: that of a run, and how its verdicts differ from the original's. */
#pragma once
#include "src/questions/run/answer.h"

typedef struct {
    const RunAnswer *run;
    const char *original; /* its path or URL; may be NULL */
    /* Iterations by their old verdict, then their new; NULL where there are none. */
    Spans *changes[VERDICT_COUNT][VERDICT_COUNT];
    Spans *without_artifacts; /* and so not replayed */
    Sample *before, *after;
    Comparison *comparison;
} ReplayAnswer;

/* `run` is the answer of the replay's report, and must outlive it. */
ReplayAnswer *replay_answer_new(const RunAnswer *run, GError **error);
void replay_answer_free(ReplayAnswer *answer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReplayAnswer, replay_answer_free)

/* Of a ReplayAnswer. See docs/replay.md for the keys. */
json_t *replay_json(const void *answer);
