/* What steers the choice of runs. None of it bears on whether an answer is right, only on how soon
 * it comes. `bench_tuning` shows what each is worth, and fits them again. */
#pragma once

/* Name, value, and the value that takes it away. */
#define CULPRIT_TUNING(X)                                                                          \
    /* The log of a factor on the worth of staying, since leaving too soon means coming back. */   \
    X(stay_favour, 0.5, 0)                                                                         \
    /* How much each other worker on the same question lowers a run's worth. */                    \
    X(crowding, 3, 0)                                                                              \
    /* How far below the confidence the posterior may be when confirming starts, if returning is   \
     * free. */                                                                                    \
    X(confirm_early, 0.35, 0)                                                                      \
    /* NEW must run in any case, and doing so first shows the rate to look for: until this many    \
     * fail. */                                                                                    \
    X(first_failures, 5, 0)                                                                        \
    /* A commit this likely to be the culprit or its parent is built clean at once. */             \
    X(finalist, 0.08, 2)                                                                           \
    /* With builders: what a build of NEW is worth beside the others, in nats. */                  \
    X(new_worth, 0.1, 0)                                                                           \
    /* With builders: a board that learns less than this many nats a run waits for a build. */     \
    X(worth_running, 0.001, 0)

#define CULPRIT_TUNING_FIELD(name, value, neutral) double name;
typedef struct {
    CULPRIT_TUNING(CULPRIT_TUNING_FIELD)
} CulpritTuning;
