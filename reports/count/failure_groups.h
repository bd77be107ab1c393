/* Failures gathered by their masked message, and the stretches of a run where they bunch up. */
#pragma once
#include "reports/count/tally.h"

typedef struct {
    char *message; /* masked; "" if there is none */
    char *example; /* the first, as it was; may be NULL */
    uint64_t count;
    Spans *numbers;
    GHashTable *cases;      /* the set of their interned names */
    GPtrArray *first_cases; /* some of those, in order */
} FailureGroup;

/* Iterations in a row that failed more often than chance explains. */
typedef struct {
    Span numbers;
    Counts inside, elsewhere;
    double p;
    const char *message; /* of the group that bunches up; NULL: failures of any kind */
    char *first_started, *last_started; /* ISO 8601; NULL if unknown */
} FailureCluster;

typedef struct {
    GPtrArray *list;        /* of FailureGroup, largest first */
    GPtrArray *clusters;    /* of FailureCluster */
    GHashTable *by_message; /* private */
} FailureGroups;

FailureGroups *failure_groups_new(void);
void failure_groups_free(FailureGroups *groups);

/* The case, whose name is interned, went wrong `count` times in each of those iterations. */
void failure_groups_add(FailureGroups *groups, const char *case_name, const char *message,
                        uint64_t count, const Spans *numbers);

/* Sorts the groups and finds the clusters. Call it once, after the last addition. */
bool failure_groups_finish(FailureGroups *groups, const Report *report, const Tally *tally,
                           GError **error);
