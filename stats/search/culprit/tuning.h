/* What steers the choice of runs. None of it bears on whether an answer is right, only on how soon
 * it comes. One step of lookahead misses some costs, and these stand for them.
 * `bench_tuning` shows what each is worth, and fits them again. */
#pragma once

/* Name, value, and the value that takes it away. A favour is the log of a factor on a run's worth.
 */
#define CULPRIT_TUNING(X)                                                                          \
    /* Knowing the rates makes later runs tell more. */                                            \
    X(rate_worth, 0.1, 0)                                                                          \
    X(noisy_rate_worth, 0.12, 0)                                                                   \
    /* Leaving a commit too soon means coming back. */                                             \
    X(stay_favour, 0.25, 0)                                                                        \
    X(noisy_stay_favour, 0.27, 0)                                                                  \
    X(early_stay_favour, 0.3, 0)                                                                   \
    /* A visit ends early on a decisive result, like the first failure of a test that never        \
     * failed. */                                                                                  \
    X(decisive_favour, 0.35, 0)                                                                    \
    X(even_favour, 0.4, 0)                                                                         \
    /* How much each other worker on the same question lowers a run's worth. */                    \
    X(crowding, 3, 0)                                                                              \
    X(late_stay_favour, 0.7, 0)                                                                    \
    /* The posterior at which confirming starts, if returning is free and if it is dear. */        \
    X(confirm_free, 0.6, 0.95)                                                                     \
    X(confirm_dear, 0.9, 0.95)                                                                     \
    /* A commit this likely to be the culprit or its parent is built clean at once. */             \
    X(finalist, 0.08, 2)                                                                           \
    X(x1, 2, 0) X(x2, 0, 0) X(x3, 0, 0)

#define CULPRIT_TUNING_FIELD(name, value, neutral) double name;
typedef struct {
    CULPRIT_TUNING(CULPRIT_TUNING_FIELD)
} CulpritTuning;
